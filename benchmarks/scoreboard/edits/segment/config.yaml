data:
  root: data
  size: 32
  batch_size: 4
model:
  width: 8
  classes: 3
training:
  epochs: 1
  rate: 0.001
