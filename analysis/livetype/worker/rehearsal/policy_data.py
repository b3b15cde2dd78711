"""The part of the policy that holds for every library. Data only; policy.py applies it."""

from __future__ import annotations

from livetype.worker.words import words

# Functions and methods of any package, as `fnmatch` patterns. They run only on a file in memory.
FILE_FUNCTIONS = words("""
    save* load load_* loadtxt scan_* sink_* dump dump_* read_* write_* fetch_* download* export export_* open
    open_* genfromtxt fromregex fromfile tofile from_file imread* imwrite* imsave File iterparse print_*
    to_pickle to_parquet to_feather to_hdf to_excel to_stata to_orc to_sql to_clipboard to_netcdf to_zarr
    to_iceberg parse_file list_files snapshot *_from_directory get_file decode_predictions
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
    path file fname filename filenames filepath file_name file_path file_pattern file_prefix fp path_or_buf
    path_or_buffer filepath_or_buffer buf dir directory folder data_home cache_dir log_dir vocabulary
    memory backend url uri fromfile_prefix_chars stylesheet external load_dtd dtd_validation
""")
# In a library for markup a few more functions take a file.
MARKUP_FILE_FUNCTIONS = words("parse write ElementTree DTD xmlfile htmlfile")

# Arguments that are replaced, so that a call starts no process, fetches nothing and needs no account.
SERIAL = {
    "n_jobs": None,
    "workers": 1,
    "num_workers": 0,
    "persistent_workers": False,
    "prefetch_factor": None,
}
DATABASE_IN_MEMORY = "sqlite://"

# A string that a library evaluates may not call these, nor a refused built-in or a file function.
OUTSIDE_WORDS = words("""
    getattr vars chr bytes import preview plot test doctest var init_session init_printing lambdify
    python eval query pipe apply agg
""")
