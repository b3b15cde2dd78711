"""TensorFlow."""

from __future__ import annotations

from livetype.worker.rehearsal.support import Support
from livetype.worker.words import words

SUPPORT = Support(
    packages=words("tensorflow"),
    judges_options=True,
    refused=words("""
        tensorflow.io.gfile tensorflow.io.TFRecordWriter tensorflow.io.matching_files tensorflow.raw_ops
        tensorflow.io.match_filenames_once tensorflow.saved_model tensorflow.summary tensorflow.distribute
        tensorflow.config tensorflow.profiler tensorflow.lite tensorflow.tpu tensorflow.test
        tensorflow.sysconfig tensorflow.print tensorflow.train.Checkpoint tensorflow.train.CheckpointManager
        tensorflow.data.experimental.service tensorflow.debugging.experimental
        tensorflow.experimental.dtensor tensorflow.python.lib.io tensorflow.python.platform
        tensorflow.python.saved_model tensorflow.python.summary tensorflow.python.distribute
        tensorflow.python.checkpoint tensorflow.python.training.saver tensorflow.python.training.server_lib
        tensorflow.python.profiler tensorflow.python.training.checkpoint_management
        tensorflow.python.training.py_checkpoint_reader tensorflow.python.framework.config
        tensorflow.python.client tensorflow.python.eager.remote tensorflow.python.ops.io_ops
        tensorflow.python.ops.gen_io_ops tensorflow.python.ops.summary_ops_v2
        tensorflow.python.data.ops.readers tensorflow.python.data.experimental.ops.readers
        tensorflow.python.data.experimental.service tensorflow.python.data.experimental.ops.data_service_ops
        tensorflow.python.eager.polymorphic_function.eager_function_run
    """),
    not_refused=words("""
        tensorflow.python.framework.config.list_physical_devices
        tensorflow.python.framework.config.list_logical_devices
    """),
    is_framework=True,
    precedence=0,
    adapter=f"{__name__}.adapter",
    adapter_serves=words("tensorflow keras"),
    tensor_classes={"tensorflow.Tensor": "tensorflow", "tensorflow.EagerTensor": "tensorflow"},
    takes_tensors_of="tensorflow",
    harmless=words("read_value set_diag"),
    keeps_options=words("tensorflow"),
    own_worker=words("tensorflow keras tf_keras keras_hub tensorflow_probability"),
    environment={"TF_NUM_INTRAOP_THREADS": "1", "TF_NUM_INTEROP_THREADS": "1", "TF_CPP_MIN_LOG_LEVEL": "3"},
)
