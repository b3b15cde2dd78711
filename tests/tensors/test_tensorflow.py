"""TensorFlow and Keras through a real worker."""

import pytest

from support.rehearsing import shown

PRELUDE = """
import numpy as np, tensorflow as tf, keras
from keras import layers
Dataset = tf.data.Dataset
x = tf.random.normal([4, 3])
big = tf.zeros([60000, 784])
batch = tensor("tensorflow", "float32", ["batch", 3])
net = keras.Sequential([layers.Dense(8), layers.Dense(8), layers.Dense(2)])
"""
FUNCTIONAL = """
image, words = keras.Input((8, 8, 3)), keras.Input((None,), dtype="int32")
seen = layers.Flatten()(layers.Conv2D(2, 3)(image))
read = layers.LSTM(5)(layers.Embedding(10, 4)(words))
model = keras.Model([image, words], layers.Dense(4)(layers.Concatenate()([seen, read])))
model.compile(optimizer="adam", loss="mse")
data = [np.random.rand(6, 8, 8, 3), np.random.randint(0, 10, (6, 9))]
"""


FACTS = {
    "x @ tf.ones([3, 2])": "EagerTensor float32[4, 2]",
    "tf.matmul(big, big, transpose_b=True)": "EagerTensor float32[60000, 60000]",
    "batch[:, None] * 2": "EagerTensor float32[batch, 1, 3]",
    "tf.reshape(batch, [tf.shape(batch)[0], 3, -1])": "EagerTensor float32[batch, 3, 1]",
    "tf.zeros(tf.shape(big)[1:] * 2)": "EagerTensor float32[1568]",
    "tf.constant(np.zeros((60000, 784)))": "EagerTensor float64[60000, 784]",
    "len(big)": "int 60000",
    "element(big)": "EagerTensor float32[784]",
    "tf.TensorSpec([None, 8], tf.uint8).shape[1]": "int 8",
    "tf.TensorSpec([None, 8], tf.uint8).dtype.name": "str 'uint8'",
    "tf.function(lambda a: a[0] + 1)(big)": "EagerTensor float32[784]",
    "tf.map_fn(lambda row: tf.reduce_sum(row), x)": "EagerTensor float32[4]",
    # Data is claimed only where the source determines it.
    "x.numpy()": "ndarray float32[4, 3]",
    "big.numpy()": "ndarray float32[60000, 784]",
    "np.argmax(big, axis=1)": "ndarray int64[60000]",
    "float(tf.reduce_sum(x))": "float",
    "int(tf.constant(2) + 1)": "int 3",
    "tf.boolean_mask(x, x[:, 0] > 0)": "EagerTensor float32[?, 3]",
    "tf.unique(tf.constant([1, 1, 2])).y": "EagerTensor int32[2]",
    "tf.range(tf.random.uniform([], 1, 9, tf.int32))": "EagerTensor int32[?]",
    "tf.ragged.constant([[1], [2, 3]]).to_tensor()": "EagerTensor int32[2, 2]",
    # Variables and gradients.
    "tf.Variable(x)": "ResourceVariable float32[4, 3]",
    "tf.Variable(big).assign_add(big)": "ResourceVariable float32[60000, 784]",
    "tf.Variable(big) @ tf.ones([784, 2])": "EagerTensor float32[60000, 2]",
    "entered(tf.GradientTape()).gradient(x, {'w': tf.Variable(big)})['w']": "EagerTensor float32[60000, 784]",
    "net(x); entered(tf.GradientTape()).gradient(x, net.trainable_variables)[0]": "EagerTensor float32[3, 8]",
    "tf.keras.backend.ones_like(tf.Variable(big))": "EagerTensor float32[60000, 784]",
    # Datasets.
    "element(Dataset.from_tensor_slices(x).shuffle(9).batch(2).prefetch(1))": "EagerTensor float32[2, 3]",
    "element(Dataset.from_tensor_slices(x).batch(3))": "EagerTensor float32[?, 3]",
    "element(Dataset.range(9).filter(lambda i: i > 2).batch(3))": "EagerTensor int64[?]",
    "element(Dataset.range(9).repeat().batch(4).as_numpy_iterator())": "ndarray int64[4]",
    "pairs = Dataset.from_tensor_slices((big, np.arange(60000)))\n"
    "element(pairs.map(lambda a, b: (tf.tile(a, [100]), b)).batch(32))[0]": "EagerTensor float32[32, 78400]",
    "next(iter(Dataset.from_tensor_slices({'a': x}).batch(2)))['a']": "EagerTensor float32[2, 3]",
    # Keras.
    "net(x)": "EagerTensor float32[4, 2]",
    "net(x); net(batch)": "EagerTensor float32[batch, 2]",
    "net(x); layers.Dense(8)(big)": "EagerTensor float32[60000, 8]",
    "net.add(layers.Dense(5)); net.predict(np.ones((7, 3)))": "ndarray float32[7, 5]",
    "net.compile('sgd', 'mse'); net.fit(big, big[:, :2], epochs=1000)": "History",
    "net.compile('sgd', 'mse'); net.fit(big, big[:, :2]); net.layers[0].kernel": "Variable float32[784, 8]",
    "net.compile('sgd', 'mse', metrics=['mae']); len(net.evaluate(x, x[:, :2]))": "int 2",
    "keras.Sequential([keras.Input((784,), 32), layers.Dense(2)]).predict(big)": "ndarray float32[60000, 2]",
    "net.predict(Dataset.from_tensor_slices(x).batch(2))": "ndarray float32[?, 2]",
    "net.compile('sgd', 'mse'); net.fit(x, x[:, :2]).history['loss'][0]": "float",
    "keras.applications.MobileNet().layers[1].kernel": "Variable float32[3, 3, 3, 32]",
    "net(x); net.get_weights()[0]": "ndarray float32[3, 8]",
    "layers.Dense(8).name": "str",
    "layers.Dense(8, name='head').name": "str 'head'",
    "layers.Conv2D(2, 3)(keras.Input((8, 8, 3)))": "KerasTensor float32[?, 6, 6, 2]",
    FUNCTIONAL + "model(data)": "EagerTensor float32[6, 4]",
    FUNCTIONAL + "model.predict(data, verbose=0)": "ndarray float32[6, 4]",
    FUNCTIONAL + "model.layers[-1].kernel": "Variable float32[77, 4]",
    "shell(layers.Layer()).add_weight(shape=(9000, 9000))": "Variable float32[9000, 9000]",
    "x @ shell(layers.Layer()).add_weight(shape=(3, 2))": "EagerTensor float32[4, 2]",
    "shell(layers.Layer(), call=lambda a: a[:, :2])(keras.Input((5,)))": "KerasTensor float32[?, 2]",
    "keras.Sequential([shell(layers.Layer(), call=lambda a: a[:, :2])])(x)": "EagerTensor float32[4, 2]",
    "shell(layers.Layer(), build=lambda shape: None, call=lambda a: a)(keras.Input((5,)))": (
        "KerasTensor float32[?, 5]"
    ),
    "norm = layers.Normalization(); norm.adapt(x); norm(x); norm(x)": "EagerTensor float32[4, 3]",
    "mean = keras.metrics.Mean(); mean.update_state(x); mean.result().numpy()": "float32",
    "keras.ops.matmul(x, keras.ops.ones((3, 5)))": "EagerTensor float32[4, 5]",
    # Mistakes.
    "x @ x": "shape-mismatch",
    "big + x": "shape-mismatch",
    "tf.reshape(x, [5, -1])": "shape-mismatch",
    "tf.matmul(batch, x)": "shape-mismatch",
    "net(x); net(big)": "shape-mismatch",
    "layers.Concatenate()([keras.Input((2, 3)), keras.Input((4, 3))])": "shape-mismatch",
    "net.compile('sgd', 'categorical_crossentropy'); net.fit(x, x[:, 0])": "shape-mismatch",
    "x + tf.ones([3], tf.int32)": "dtype-mismatch",
    "tf.nest.assert_same_structure((x, x), (x, (x, x)))": "structure-mismatch",
    "tf.nest.map_structure(lambda a, b: a, {'a': x}, {'b': x})": "structure-mismatch",
    "x + np.ones(3)": "EagerTensor float32[4, 3]",
}


@pytest.mark.parametrize("source", FACTS, ids=lambda source: source.removeprefix(FUNCTIONAL))
def test_fact(ask, source):
    answer = ask(source)
    assert shown(answer) == FACTS[source], getattr(answer, "message", "")


def test_large_tensors_and_variables_have_the_members_of_real_ones(ask):
    assert ask.members("big") == ask.members("x")
    assert "numpy" in ask.members("big")
    assert ask.members("tf.Variable(big)") == ask.members("tf.Variable(x)")


def test_a_model_of_seven_billion_parameters_is_counted(ask):
    model = ask("keras.Sequential([keras.Input((70000,)), layers.Dense(100000)])")
    assert model.parameter_count == 7_000_100_000


def test_an_unbuilt_model_has_no_count(ask):
    assert ask("net").parameter_count is None
