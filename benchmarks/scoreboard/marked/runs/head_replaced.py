import torch
from torch import nn
from transformers import RobertaConfig, RobertaForSequenceClassification

config = RobertaConfig(hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=8,
    vocab_size=50,)
model = RobertaForSequenceClassification(config)
model.classifier.out_proj = nn.Linear(16, 5)
logits = model(torch.zeros(3, 4, dtype=torch.long)).logits
loss = nn.functional.binary_cross_entropy_with_logits(logits, torch.zeros(3, 5))
