"""The policy: which library calls may run. Data only; policy.py applies it.

A dotted name covers everything beneath it, and is matched against both the name by which the
program reaches a function and the place where it is defined.
"""

from __future__ import annotations

from livetype.worker.words import words

# Packages that compute, with the companions in which their functions are defined.
PACKAGES = words("""
    numpy pandas scipy sklearn matplotlib mpl_toolkits torch tensorflow keras jax flax xarray networkx
    sympy shapely lxml cv2 PIL h5py google.protobuf google._upb pydantic attr attrs sqlalchemy
    einops optax chex jaxlib jaxtyping ml_dtypes optree mpmath cycler dateutil pydantic_core
    annotated_types typing_extensions six
""")

# Classes that a rehearsed call makes, such as a named tuple, say that they come from `__main__`.
STANDARD_LIBRARY = words("""
    __main__
    abc argparse array ast base64 binascii bisect builtins calendar cmath collections colorsys
    contextlib copy csv dataclasses datetime decimal difflib email.message email.mime enum fnmatch
    fractions functools graphlib hashlib heapq hmac html ipaddress itertools json keyword math numbers
    operator pathlib queue random re reprlib shlex statistics string struct textwrap types typing
    unicodedata urllib.parse uuid weakref xml.etree zlib zoneinfo
    io.BytesIO io.StringIO _io.BytesIO _io.StringIO
    _abc _bisect _blake2 _collections _collections_abc _csv _datetime _decimal _elementtree _functools
    _hashlib _heapq _operator _queue _random _sha3 _struct _weakref
""")

# Of these packages only the named callables run: a client can be built, but never used.
ONLY = {
    "boto3": words("client resource create_resource Session Attr Key TransferConfig"),
    "botocore": words("Config get_session Session create_client get_paginator get_waiter can_paginate"),
    "pathlib": words("""
        Path PurePath PurePosixPath PureWindowsPath PosixPath WindowsPath as_posix is_absolute
        is_relative_to joinpath match relative_to with_name with_stem with_suffix
    """),
    "queue": words("Queue LifoQueue PriorityQueue SimpleQueue put put_nowait get_nowait qsize empty full"),
}

# Their properties may be read although their functions may not be called.
READABLE = words("botocore.client botocore.errorfactory botocore.model boto3.resources.base")

# Files, the network, other processes, and running code that is given as data.
REFUSED = words("""
    builtins.open builtins.eval builtins.exec builtins.compile builtins.__import__ builtins.input
    builtins.print builtins.breakpoint builtins.help builtins.exit builtins.quit builtins.globals
    builtins.locals builtins.setattr builtins.delattr builtins.memoryview builtins.__build_class__
    argparse.FileType contextlib.chdir contextlib.redirect_stdout contextlib.redirect_stderr
    operator.methodcaller operator.call _operator.call operator.setitem operator.delitem
    _operator.setitem _operator.delitem types.FunctionType types.CodeType types.LambdaType
    builtins.function builtins.code typing.get_type_hints typing.ForwardRef typing.evaluate_forward_ref
    typing_extensions.get_type_hints typing_extensions.evaluate_forward_ref uuid.uuid1 uuid.getnode
    weakref.finalize xml.etree.ElementInclude six.exec_ six.print_ six.add_move six.remove_move
    numpy.memmap numpy.ctypeslib numpy.f2py numpy.distutils numpy.testing numpy.lib.format numpy.lib.npyio
    numpy.lib._datasource numpy.lib.stride_tricks.as_strided numpy.info numpy.test
    pandas.HDFStore pandas.ExcelFile pandas.ExcelWriter pandas.io.sql pandas.io.clipboard pandas.io.common
    scipy.io scipy.datasets scipy.odr scipy.LowLevelCallable
    sklearn.datasets.get_data_home sklearn.datasets.clear_data_home sklearn.utils.parallel
    matplotlib.animation matplotlib.backends matplotlib.texmanager matplotlib.dviread matplotlib.style
    matplotlib.font_manager.FontManager matplotlib.font_manager.findSystemFonts matplotlib.testing
    matplotlib.cbook.get_sample_data matplotlib.pyplot.xkcd matplotlib.pyplot.ion matplotlib.pyplot.ioff
    matplotlib.pyplot.close
    torch.hub torch.jit torch.onnx torch.export torch.compile torch.compiler torch.distributed torch.package
    torch.multiprocessing torch.profiler torch.library torch.cuda torch.mps torch.xpu torch.accelerator
    torch.backends torch.serialization torch.utils.cpp_extension torch.utils.tensorboard
    torch.utils.model_zoo torch.utils.collect_env torch.utils.benchmark torch.utils.data.datapipes
    torch._dynamo torch._inductor torch.use_deterministic_algorithms
    tensorflow.io.gfile tensorflow.io.TFRecordWriter tensorflow.io.matching_files tensorflow.raw_ops
    tensorflow.io.match_filenames_once tensorflow.saved_model tensorflow.summary tensorflow.distribute
    tensorflow.config tensorflow.profiler tensorflow.lite tensorflow.tpu tensorflow.test tensorflow.sysconfig
    tensorflow.print tensorflow.train.Checkpoint tensorflow.train.CheckpointManager
    tensorflow.data.experimental.service tensorflow.debugging.experimental tensorflow.experimental.dtensor
    tensorflow.python.lib.io tensorflow.python.platform tensorflow.python.saved_model
    tensorflow.python.summary tensorflow.python.distribute tensorflow.python.checkpoint
    tensorflow.python.training.saver tensorflow.python.training.server_lib tensorflow.python.profiler
    tensorflow.python.training.checkpoint_management tensorflow.python.training.py_checkpoint_reader
    tensorflow.python.framework.config tensorflow.python.client tensorflow.python.eager.remote
    tensorflow.python.ops.io_ops tensorflow.python.ops.gen_io_ops tensorflow.python.ops.summary_ops_v2
    tensorflow.python.data.ops.readers tensorflow.python.data.experimental.ops.readers
    tensorflow.python.data.experimental.service tensorflow.python.data.experimental.ops.data_service_ops
    tensorflow.python.eager.polymorphic_function.eager_function_run
    keras.datasets keras.src.datasets keras.src.saving keras.src.export keras.src.distribution
    keras.src.utils.file_utils keras.src.utils.model_visualization keras.src.backend.config
    jax.distributed jax.profiler jax.debug jax._src.distributed jax._src.profiler jax._src.config
    jax._src.debugger jax._src.compilation_cache jax.experimental.compilation_cache
    flax.io flax.training.checkpoints flax.metrics flax.configurations
    sympy.printing.preview sympy.plotting sympy.utilities.autowrap sympy.utilities.codegen sympy.testing
    sympy.utilities._compilation sympy.interactive sympy.core.symbol.var sympy.external
    sympy.parsing.autolev sympy.parsing.c sympy.parsing.fortran sympy.parsing.sym_expr
    networkx.drawing.nx_agraph networkx.drawing.nx_pydot networkx.utils.configs
    lxml.etree.XSLT lxml.etree.XInclude lxml.ElementInclude lxml.html.open_in_browser lxml.html.submit_form
    lxml.html.open_http_urllib cv2.VideoCapture cv2.VideoWriter cv2.FileStorage cv2.CascadeClassifier
    cv2.dnn cv2.samples cv2.utils cv2.ocl cv2.cuda PIL.ImageGrab PIL.ImageShow PIL.ImageTk PIL.ImageQt
    PIL.ImageFont.truetype PIL.ImageCms h5py.ExternalLink h5py.VirtualSource h5py.run_tests
    pydantic.types.ImportString sqlalchemy.event sqlalchemy.ext.asyncio sqlalchemy.ext.serializer
    sqlalchemy.engine_from_config sqlalchemy.create_pool_from_url sqlalchemy.pool
""")

NOT_REFUSED = words("""
    torch.cuda.is_available torch.cuda.device_count torch.cuda.amp
    tensorflow.python.framework.config.list_physical_devices
    tensorflow.python.framework.config.list_logical_devices
""")

# Functions and methods of any package, as `fnmatch` patterns. They run only on a file in memory.
FILE_FUNCTIONS = words("""
    save* load load_* loadtxt dump dump_* read_* write_* fetch_* download* export export_* open open_*
    genfromtxt fromregex fromfile tofile from_file imread* imwrite* imsave File iterparse print_*
    to_pickle to_parquet to_feather to_hdf to_excel to_stata to_orc to_sql to_clipboard to_netcdf to_zarr
    to_iceberg parse_file list_files snapshot *_from_directory get_file decode_predictions
""")

# The exceptions: bundled toy data, and names that only sound like files or global state.
HARMLESS = words("""
    load_iris load_wine load_digits load_diabetes load_breast_cancer load_linnerud load_default
    load_state_dict read_value save_for_backward set_node_attributes set_edge_attributes set_precision
    set_srid set_diag export_text set_coordinates to_numpy to_list to_frame to_period to_timestamp to_dict
""")

# Refused wherever they appear: they wait, draw on a screen, or run other programs and libraries.
REFUSED_NAMES = words("""
    show show_* waitKey* namedWindow pause ginput waitforbuttonpress draw draw_without_rendering redraw_*
    tight_layout start_event_loop share_memory* pin_memory* xinclude xslt __enter__ __exit__ __setattr__
    __delattr__ __setitem__ __delitem__ __init__ __setstate__ __reduce* __subclasses__ __del__ __call__
    __get__ __set__ exit
""")

REFUSED_ATTRIBUTES = words("__globals__ __builtins__ __closure__ __code__ f_globals f_locals gi_frame")

# Module-level functions that change global state. Skipping them keeps answers independent.
GLOBAL_FUNCTIONS = words("""
    set_* set[A-Z]* seterr* setbufsize setstate setcontext setfirstweekday enable_* disable_* reset_*
    register_* unregister_* deregister_* clear_* init_printing *_enable_* seed manual_seed* use rc rc_file*
    rcdefaults switch_backend interactive field_size_limit purge
""")

# Methods that change their receiver. They are refused on an object that belongs to a module.
MUTATORS = words("""
    add add_* append* extend* insert* update* setdefault set set_* set[A-Z]* remove* discard pop* clear*
    sort reverse rotate put* push* write* seek truncate fill resize register* unregister* reset* create_*
    require_* del* Add* Set* Clear* Merge* Parse* CopyFrom From* paste thumbnail feed seed *_update
""")

# A string or a path given for one of these parameters names something outside the process.
OUTSIDE_PARAMETERS = words("""
    file fname filename filenames filepath file_name file_path file_pattern file_prefix fp path_or_buf
    path_or_buffer filepath_or_buffer buf dir directory folder data_home cache_dir log_dir vocabulary
    memory backend url uri fromfile_prefix_chars stylesheet external load_dtd dtd_validation
""")
# So does `weights` in Keras, and `path` except in these, where it is a query or a part of a name.
PATH_IS_NOT_A_FILE = words("lxml xml _elementtree urllib pathlib h5py flax")
# In these packages a few more functions take a file.
MARKUP = words("lxml xml _elementtree")
MARKUP_FILE_FUNCTIONS = words("parse write ElementTree DTD xmlfile htmlfile")

# Arguments that are replaced, so that a call starts no process, fetches nothing and needs no account.
SERIAL = {
    "n_jobs": None,
    "workers": 1,
    "num_workers": 0,
    "persistent_workers": False,
    "prefetch_factor": None,
}
PRETRAINED = words("keras.applications keras.src.applications")
DATABASE_IN_MEMORY = "sqlite://"
TAKE_AN_ACCOUNT = words("client resource create_client Session")
DUMMY_ACCOUNT = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy", "region_name": "us-east-1"}

# These evaluate strings as Python. Empty means every function of the package.
EVALUATE_STRINGS = {
    "sympy": words(""),
    "mpmath": words(""),
    "pandas": words("eval query agg aggregate apply transform"),
    "xarray": words("eval query"),
    "pydantic": words("create_model TypeAdapter"),
    "sqlalchemy": words("relationship backref"),
}
# Such a string may not call these, nor a refused built-in or a file function.
OUTSIDE_WORDS = words("""
    getattr vars chr bytes import preview plot test doctest var init_session init_printing lambdify
    python eval query pipe apply agg
""")
# SQL that makes an in-memory database open a file.
OUTSIDE_SQL = words("attach vacuum pragma load_extension")
