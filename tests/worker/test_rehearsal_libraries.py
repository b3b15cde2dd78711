"""What rehearsal says about each library, and what it must leave unsaid.

A row is a program and the short form of the answer for its last expression.
"""

import re

import pytest

from support.rehearsing import Rehearsal, shown

IMPORTS = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "plt": "import matplotlib.pyplot as plt",
    "nx": "import networkx as nx",
    "xr": "import xarray as xr",
    "html": "from lxml import html",
    "Image": "from PIL import Image",
    "decomposition": "from sklearn import decomposition",
    "duration_pb2": "from google.protobuf import duration_pb2",
    **{name: f"from scipy import {name}" for name in ("optimize", "signal", "sparse", "stats")},
    **{
        name: f"from sklearn import {name}"
        for name in ("datasets", "ensemble", "linear_model", "model_selection", "preprocessing", "svm")
    },
}
PLAIN_IMPORTS = (
    "argparse attrs boto3 collections cv2 datetime h5py io itertools json pydantic random re shapely six "
    "sqlalchemy sympy sys"
)
IMPORTS.update({name: f"import {name}" for name in PLAIN_IMPORTS.split()})


@pytest.fixture(scope="module")
def rehearsal():
    with Rehearsal() as rehearsal:
        yield rehearsal


def complete(source):
    """The source with the imports that it needs. `T(` is a NumPy stand-in, and `df` a frame from a file."""
    source = re.sub(r"\bT\(", "tensor('numpy', ", source)
    source = "df = pd.read_csv('sales.csv'); " * ("df" in source) + source
    return (
        "".join(f"{line}; " for name, line in IMPORTS.items() if re.search(rf"\b{name}\.", source)) + source
    )


@pytest.fixture
def ask(rehearsal):
    return lambda source: rehearsal.ask(complete(source))


def table(*rows):
    return pytest.mark.parametrize(("source", "expected"), rows, ids=[source[:60] for source, _ in rows])


@table(
    ("np.unpackbits(np.array([[2], [7]], dtype=np.uint8), axis=1)", "ndarray uint8[2, 8]"),
    ("np.unique([1, 1, 2])", "ndarray int64[2]"),
    ("stats.expon(scale=2.0).rvs(size=6)", "ndarray float64[6]"),
    ("sparse.eye_array(3, format='csr').nnz", "int 3"),
    ("datasets.load_wine().target", "ndarray int64[178]"),
    ("datasets.load_wine(return_X_y=True)", "tuple"),
    ("linear_model.Ridge().fit([[0, 1], [1, 3], [2, 2]], [0, 1, 2]).coef_", "ndarray float64[2]"),
    ("plt.subplots()[1]", "Axes"),
    ("plt.subplots(2)[1]", "ndarray object[2]"),
    ("plt.figure().add_subplot(projection='3d')", "Axes3D"),
    ("pd.Series(pd.to_datetime(['2024-03-01'])).dt.day_name().str", "StringMethods"),
    ("element(pd.DataFrame({'part': ['nut', 'bolt']}).itertuples()).part", "str"),
    ("pd.read_csv(io.StringIO('a,b\\n1,2')).to_numpy()", "ndarray int64[1, 2]"),
    ("xr.Dataset({'rain': ('day', [0.0, 4.5])}).rain", "DataArray"),
    ("nx.cycle_graph(4).to_directed().in_degree(1)", "int 2"),
    ("g = nx.path_graph(3); g.degree(); g", "Graph"),
    ("x = sympy.Symbol('x'); sympy.Function('f')(x).diff(x)", "Derivative"),
    ("sympy.sympify('x**2 + sin(y)').diff('y')", "cos"),
    ("shapely.Point(0, 0).buffer(1).exterior", "LinearRing"),
    ("element(html.fromstring('<p><b>a</b></p>').iter('b'))", "HtmlElement"),
    ("cv2.resize(cv2.imread('a.png'), (64, 32))", "ndarray uint8[32, 64, 3]"),
    ("np.asarray(Image.new('L', (8, 4)))", "ndarray uint8[4, 8]"),
    ("entered(h5py.File(io.BytesIO(), 'w')).create_dataset('t', data=[1.0, 2.0])[:1]", "ndarray float64[1]"),
    ("duration_pb2.Duration(seconds=90).seconds", "int 90"),
    ("pydantic.create_model('Sensor', gain=(float, 1.0))(gain=2.5).gain", "float 2.5"),
    ("attrs.make_class('Retry', {'tries': attrs.field(default=3)})().tries", "int 3"),
    ("collections.namedtuple('Pair', 'a b')(1, 2)._replace(a='x').a", "str 'x'"),
    ("sqlalchemy.inspect(sqlalchemy.create_engine('sqlite://'))", "Inspector"),
    ("boto3.client('sqs').exceptions.QueueDoesNotExist", "QueueDoesNotExist"),
    ("six.moves.urllib.parse.urlsplit('file:///a').path", "str '/a'"),
)
def test_results_of_exact_calls(ask, source, expected):
    assert shown(ask(source)) == expected


@table(
    ("np.random.rand(3, 4).shape[1]", "int 4"),
    ("len(np.random.rand(3, 4))", "int 3"),
    ("np.random.rand(3).argmax().item()", "int"),
    ("(np.random.rand(3) > -1).all().item()", "bool"),
    ("np.random.default_rng().integers(1, 2).item()", "int"),
    ("np.empty(3).tolist()[0]", "float"),
    ("T(None, None)[0]", "ndarray [...] | generic"),
    ("random.randint(1, 1000)", "int"),
    ("datasets.make_blobs()[1].tolist()[0]", "int"),
    ("datasets.make_blobs(random_state=0)[1].max().item()", "int 2"),
    ("x = np.random.rand(30, 2); x[x[:, 0] > 0.5]", "ndarray float64[?, 2]"),
    ("np.unique(np.random.rand(5))", "ndarray float64[?]"),
    ("np.linalg.eigvals(np.random.rand(3, 3))", "ndarray [3]"),
    ("svm.SVC().fit(np.random.rand(9, 2), T('int64', [9])).support_vectors_", "ndarray float64[?, ?]"),
    ("t = pd.DataFrame(np.random.rand(5, 2)); t[t[0] > 0].values", "ndarray float64[?, ?]"),
    ("np.histogram(np.random.rand(50), bins='auto')[0]", "ndarray int64[?]"),
    ("np.arange(0, instance(float))", "ndarray float64[?]"),
    ("np.split(np.ones(9), T('int64', [1]))[0]", "ndarray float64[?]"),
    ("np.__version__", "str"),
    ("sys.argv[0]", "str"),
    ("datetime.date.today().year", "int"),
    ("repr(object())", "str"),
    ("list({'a', 'b', 'c'})[0]", "str"),
    ("len(instance(str).split(','))", "int"),
    ("re.match('a', instance(str))", "raised"),
    ("json.loads(instance(str))", "raised"),
)
def test_nothing_is_claimed_that_depends_on_data_or_on_the_process(ask, source, expected):
    assert shown(ask(source)) == expected


@table(
    ("T('float32', ['batch', 4]).T", "ndarray float32[4, batch]"),
    ("T('float32', ['batch', 4]).ravel()", "ndarray float32[4*batch]"),
    ("x = T('int8', ['n', 4]); x.reshape(-1, 2).reshape(x.shape[0], -1)", "ndarray int8[n, 4]"),
    ("x = T('int8', ['b', 't', 8]); x.reshape(-1, 8)", "ndarray int8[b*t, 8]"),
    (
        "b, t, c = T('int8', ['b', 't', 8]).shape; np.ones((b * t, c)).reshape(b, t, -1)",
        "ndarray float64[b, t, 8]",
    ),
    ("T('int8', [None, 8]).reshape(size('b'), size('t'), -1)", "ndarray int8[?, ?, ?]"),
    ("linear_model.LogisticRegression().fit(unknown(), unknown()).coef_", "ndarray [?, ?]"),
    ("T('float32', [None, 4])[:5]", "ndarray float32[?, 4]"),
    ("T('float32', [None, 4])[100:]", "ndarray float32[?, 4]"),
    ("T('float32', [None, 4])[:-30]", "ndarray float32[?, 4]"),
    ("T('float32', ['n', 4])[-30:]", "ndarray float32[?, 4]"),
    ("signal.resample_poly(T('float64', [None, 1]), 1, 100)", "ndarray float64[?, 1]"),
    ("np.arange(0, size('n'), 100)", "ndarray int64[?]"),
    ("T('float32', ['n'])[:500]", "ndarray float32[?]"),
    ("T('float32', [None]).reshape(-1, 5)", "ndarray float32[?, 5]"),
    ("T('float32', [None]) + np.ones(12)", "ndarray float64[12]"),
    ("T('float32', [None, None]) @ np.ones((5, 3))", "ndarray float64[?, 3]"),
    ("T('float32', None) @ np.ones((5, 3))", "ndarray float64[\N{HORIZONTAL ELLIPSIS}, 3]"),
    ("T(None, [3]) > 0", "ndarray bool[3]"),
    ("T(None, [3]) * 2", "ndarray [3]"),
    ("size('n') > 3", "bool"),
    ("np.zeros((size('n') * 2, instance(int)))", "ndarray float64[2*n, ?]"),
    ("np.stack(many('list', T('uint8', [8, 3])))", "ndarray uint8[?, 8, 3]"),
    ("np.linalg.cholesky(T('float64', [4, 4]))", "ndarray float64[4, 4]"),
    ("np.random.choice(5, 3, p=T('float64', [5]))", "ndarray int64[3]"),
    (
        "optimize.lsq_linear(np.eye(2), [1, 2], bounds=(T('float64', [2]), T('float64', [2])))",
        "OptimizeResult",
    ),
    ("np.ones(3) + unknown()", "ndarray [...]"),
    ("np.zeros((unknown(), 3))", "ndarray float64[?, 3]"),
    ("np.zeros(3, dtype=unknown())", "ndarray [...]"),
    ("np.load('trace.npy')[:, 0]", "ndarray [...]"),
    ("np.load('trace.npy').max()", "number"),
    ("signal.find_peaks(np.load('trace.npy')[:, 1], height=0.3)[0]", "ndarray int64[?]"),
    ("svm.SVC().fit(np.load('x.npy'), np.load('y.npy')).predict(np.ones((5, 3)))", "ndarray [5]"),
    ("plt.subplots()[1].scatter(np.load('x.npy'), np.load('y.npy'), color=unknown())", "PathCollection"),
)
def test_unknown_sizes_ranks_dtypes_and_arguments(ask, source, expected):
    assert shown(ask(source)) == expected


@table(
    ("df.dropna(subset=['units'])['product'].str.strip().str.title()", "Series"),
    ("df.ordered.dt.day_name().value_counts()", "Series"),
    ("df.loc[df['product'].str.contains('Tea'), ['city', 'revenue']]", "DataFrame"),
    ("df.merge(pd.read_csv('stores.csv'), on='store').groupby('city')['revenue']", "SeriesGroupBy"),
    ("df.set_index('day')['revenue'].resample('D').sum().rolling(7).mean()", "Series"),
    ("df.groupby(['city', pd.Grouper(key='day', freq='MS')])['units'].sum().unstack()", "DataFrame"),
    ("df.query('units > 3').shape[0]", "int"),
    ("df['units'].max()", "number | str | Timestamp"),
    ("pd.read_csv('a.csv', parse_dates=['day'])['day'].max()", "Timestamp"),
    ("element(df.groupby('city'))[1]", "DataFrame"),
    ("nth(model_selection.train_test_split(df.drop(columns=['y']), df['y']), 2)", "Series"),
    ("pd.read_csv('a.csv', chunksize=10)", "refused"),
)
def test_a_frame_from_a_file_keeps_its_types(ask, source, expected):
    assert shown(ask(source)) == expected


@table(
    ("df", ()),
    ("df['total'] = df['units'] * df['price']; df.sort_values('city')", ("total",)),
    ("df[['city', 'units']]", ("city", "units")),
    ("df.merge(pd.read_csv('stores.csv'), on='store', how='left').reset_index()", ()),
    ("df.columns = ['a', 'b']; df", ("a", "b")),
    ("df.columns = df.columns.str.upper(); df", ()),
    ("df.columns = list(df.columns.str.upper()); df", ()),
    ("df.rename(columns=str.title)", ()),
    ("df.merge(pd.read_csv('stores.csv'), on='store', suffixes=('_sale', '_store'))", ()),
    ("df.add_prefix('old_')", ()),
    ("df['total'] = 1; df.rename(columns={'total': 'amount'})", ("amount",)),
    ("pd.DataFrame({'outstanding': [1]})", ("outstanding",)),
    ("df.groupby('city').agg(orders=('units', 'count'))", ("orders",)),
    ("df.pivot_table(index='month', columns='region', values='revenue')", ()),
    ("pd.DataFrame(np.random.rand(5, 2), columns=['a', 'b']).dropna()", ("a", "b")),
    ("pd.get_dummies(pd.DataFrame({'a': T('int64', [9])}), columns=['a'])", ()),
)
def test_only_columns_from_the_source_are_offered(rehearsal, ask, source, expected):
    assert ask(source).keys == expected
    plain = rehearsal.members("import pandas as pd; pd.DataFrame()")
    offered = {name for name in rehearsal.members(complete(source)) if not name.startswith("_")}
    assert offered - plain.keys() == set(expected)


@table(
    ("np.ones((100_000, 100_000)) + 1", "ndarray float64[100000, 100000]"),
    ("np.ones((100_000, 1)) * np.ones(100_000)", "ndarray float64[100000, 100000]"),
    ("np.concatenate([np.eye(80_000), np.ones((5, 80_000))])", "ndarray float64[80005, 80000]"),
    (
        "np.zeros((60_000, 28, 28), 'uint8').reshape(-1, 784) @ np.ones((784, 10))",
        "ndarray float64[60000, 10]",
    ),
    ("np.linalg.svd(np.random.rand(30_000, 1000), full_matrices=False).Vh", "ndarray float64[1000, 1000]"),
    ("np.arange(10**10)", "ndarray int64[10000000000]"),
    ("svm.SVR().fit(np.ones((10**7, 50)), np.ones(10**7)).predict(np.ones((5, 50)))", "ndarray float64[5]"),
    ("ensemble.ExtraTreesRegressor(10**5).fit([[0], [1]], [0, 1]).predict([[2]])", "ndarray float64[1]"),
    (
        "search = model_selection.GridSearchCV(ensemble.BaggingRegressor(), {'n_estimators': [500, 900]}); "
        "search.fit(np.random.rand(50, 3), np.random.rand(50)).cv_results_['rank_test_score']",
        "ndarray int32[?]",
    ),
    ("list(itertools.count())", "raised"),
    ("10 ** 10**10", "raised"),
)
def test_costly_calls_are_scaled_down_or_declined(ask, source, expected):
    assert shown(ask(source)) == expected


@table(
    ("np.ones((10_000, 35)) @ np.ones((35, 10))", "ndarray float64[10000, 10]"),
    ("np.ones((10_000, 50)) + np.ones(50)", "ndarray float64[10000, 50]"),
    ("np.ones((20_000, 19)) * 2", "ndarray float64[20000, 19]"),
    ("np.ones((10_000, 100))[np.arange(50), :70]", "ndarray float64[50, 70]"),
    ("np.ones((10_000, 100))[np.arange(50), -70:]", "ndarray float64[50, 70]"),
    ("np.ones((10_000, 100))[np.arange(5), ::2]", "ndarray float64[5, ?]"),
    ("np.fft.rfft(np.ones((10_000, 100)))", "ndarray complex128[10000, 51]"),
    ("signal.decimate(np.ones(300_000), 100)", "ndarray float64[?]"),
    ("signal.welch(np.ones(300_000))[1]", "ndarray float64[?]"),
    ("signal.spectrogram(np.ones(300_000), 16_000, nperseg=512, noverlap=256)[2]", "ndarray float64[257, ?]"),
    ("decomposition.PCA().fit_transform(np.random.rand(1000, 300))", "ndarray float64[1000, ?]"),
)
def test_a_scale_model_gives_the_true_size_or_none(ask, source, expected):
    assert shown(ask(source)) == expected


def test_a_call_that_runs_on_is_stopped_and_the_next_is_answered(ask):
    assert shown(ask("nx.all_pairs_node_connectivity(nx.complete_graph(300))")) == "timeout"
    assert shown(ask("len(nx.complete_graph(300))")) == "int 300"


@table(
    ("np.random.rand(6, 10) / np.random.rand(6)", "(6,10) (6,)"),
    ("T('float64', [None, 4]) + np.ones((2, 5))", "(?,4) (2,5)"),
    ("np.ones((60_000, 784)) @ np.ones((780, 10))", "size 780 is different from 784"),
    ("np.concatenate([np.ones((2, 3)), np.ones((2, 4))])", "must match exactly"),
    ("np.ones(6).reshape(4, 2)", "cannot reshape array of size 6"),
    ("np.ones(6).sum(axis=1)", "axis 1 is out of bounds"),
)
def test_certain_mistakes(ask, source, expected):
    failed = ask(source)
    assert failed.mistake == "shape-mismatch"
    assert expected in failed.message


@pytest.mark.parametrize(
    "source",
    [
        "T('float64', [None, 10]).reshape(20, 3)",
        "np.stack([T('float64', [None, 3]), T('float64', [4, None]), np.ones((4, 3))])",
        "np.ones(7).reshape(T('int64', [2]))",
        "np.ones(7).reshape(instance(int), 5)",
        "x = np.ones(9); x[T('bool', [9])] = np.ones(2)",
        "np.load('x.npy').sum(axis=7)",
        "np.linalg.inv(np.zeros((2, 2)))",
    ],
)
def test_an_error_that_other_data_might_avoid_is_no_mistake(ask, source):
    assert getattr(ask(source), "mistake", None) is None


def test_only_what_does_not_exist_is_missing(ask):
    assert shown(ask("import no_such_package")) == "missing"
    removed = ask("np.float_")
    assert removed.reason == "missing"
    assert "np.float64" in removed.message
    assert shown(ask("np.zeros(3).no_such_member")) == "raised"
    assert shown(ask("import matplotlib.backends.backend_gtk4")) == "raised"


@table(
    ("element(np.ones((3, 4)))", "ndarray float64[4]"),
    ("element(np.array_split(np.ones((7, 2)), 3))", "ndarray float64[?, 2]"),
    ("element(itertools.count())", "int"),
    ("element([1, 'a'])", "int | str"),
    ("element(model_selection.KFold(2).split(np.ones(4)))[0]", "ndarray int64[2]"),
    ("next(iter([1, 2]))", "int"),
    ("pairs = zip('ab', [1, 2]); list(pairs); element(pairs); len(list(pairs))", "int 2"),
)
def test_an_element_stands_for_every_item(ask, source, expected):
    assert shown(ask(source)) == expected


@table(
    ("optimize.curve_fit(lambda t, a, b: a * t + b, np.load('t'), np.load('y'))[1]", "ndarray float64[2, 2]"),
    ("optimize.minimize(lambda p: (p**2).sum(), [1.0, 2.0]).x", "ndarray float64[2]"),
    ("optimize.minimize(lambda p: unknown(), [1.0, 2.0]).success", "bool"),
    ("np.apply_along_axis(lambda row: row[:2], 1, np.ones((3, 4)))", "ndarray float64[3, 2]"),
    ("pd.DataFrame({'a': [1, 2, 3]}).apply(lambda row: row['a'] * 2, axis=1)", "Series"),
    ("df.apply(lambda row: row['a'] * 2, axis=1)", "Series"),
    ("re.sub('a', lambda match: match.group(0).upper(), 'banana')", "str"),
    ("element(reversed(shell(object(), __len__=lambda: 2, __getitem__=lambda i: 1.5)))", "float"),
)
def test_proxies_settle_in_a_few_rounds(rehearsal, ask, source, expected):
    assert shown(ask(source)) == expected
    assert len(rehearsal.program.callbacks) <= 2


def test_a_proxy_is_told_the_shape_of_its_argument_and_no_stand_in_size(rehearsal, ask):
    ask("np.apply_over_axes(lambda x, axis: x, T('int8', [None, 5]), 0)")
    assert [shown(each) for each in rehearsal.program.callbacks[0].arguments] == ["ndarray int8[?, 5]", "int"]


def test_a_shell_runs_its_base_on_the_proxies_and_fields(ask):
    shell = "shell(preprocessing.StandardScaler(), transform=lambda x: x.T, size=3)"
    assert shown(ask(f"{shell}.fit_transform(np.ones((5, 2)))")) == "ndarray float64[2, 5]"
    assert shown(ask(f"{shell}.size")) == "int 3"
    assert shown(ask(shell)) == "StandardScaler"


@table(
    ("g = nx.Graph(); old = g; g.add_edge(1, 2); g.add_edge(2, 3); (len(old), len(g))", ["int 0", "int 3"]),
    ("x = np.zeros(1); old = x; x += 1; (old.item(), x.item())", ["float 0.0", "float 1.0"]),
    ("x = np.zeros(2); view = x[:1]; view[0] = 5; (x.tolist()[0], view.item())", ["float 0.0", "float 5.0"]),
    ("t = pd.DataFrame({'a': [1]}); old = t; t['b'] = 2; (old.size, t.size)", ["int 1", "int 2"]),
    ("g = nx.Graph(); nx.add_path(g, [1, 2]); (len(g),)", ["int 0"]),
    ("d = collections.deque(); old = d; d.append(1); (len(old), len(d))", ["int 0", "int 1"]),
)
def test_an_old_recipe_keeps_its_old_state(ask, source, expected):
    assert [shown(each) for each in ask(source).items] == expected


def test_fitting_changes_the_receiver(rehearsal, ask):
    fitted = ask("linear_model.Lasso().fit([[0], [1]], [0, 1])")
    assert fitted.is_receiver
    assert fitted.changed.recipe is fitted.recipe
    assert "coef_" in rehearsal.members(complete("linear_model.Lasso().fit([[0], [1]], [0, 1])"))
    assert "coef_" not in rehearsal.members(complete("linear_model.Lasso()"))


@pytest.mark.parametrize(
    ("start", "body"),
    [
        ("x = np.random.rand(3, 3)", "x = x @ x + 1"),
        ("x = np.random.rand(3)", "x[instance(int)] = 1"),
        ("x = nx.Graph()", "x.add_edge(instance(int), instance(str)); x.add_node(instance(int)); x.edges"),
        ("x = linear_model.Ridge()", "x.fit(np.random.rand(9, 2), np.random.rand(9))"),
        ("x = df", "x['total'] = x['total'] + 1; x = x.dropna()"),
        ("x = np.random.default_rng(0)", "x.normal(size=3)"),
        ("x = plt.subplots()[1]", "x.plot([1, 2])"),
    ],
)
def test_loops_reach_a_fixed_point(ask, start, body):
    assert ask(f"{start}; {body}; {body}; x").recipe is ask(f"{start}; {body}; {body}; {body}; x").recipe


def test_pyplot_forgets_earlier_questions(ask):
    assert shown(ask("plt.axes(projection='polar')")) == "PolarAxes"
    assert shown(ask("plt.gca()")) == "Axes"
    assert ask("plt.subplots()[1].get_lines()").length is None


def test_options_from_an_unknown_command_line(ask):
    parser = "p = argparse.ArgumentParser(); p.add_argument('rate', type=float); "
    parser += "p.add_argument('--width', type=int, default=8); p.add_argument('-q', action='store_true'); "
    found = [shown(ask(f"{parser}p.parse_args().{name}")) for name in ("rate", "width", "q")]
    assert found == ["float", "int 8", "bool"]
    assert shown(ask(f"{parser}getattr(p.parse_args(), 'q')")) == "bool"
    options = {name: shown(each) for name, each in ask(f"{parser}vars(p.parse_args())").entries}
    assert options == {"rate": "float", "width": "int", "q": "bool"}


def test_an_argument_that_was_replaced_is_not_claimed(ask):
    assert shown(ask("ensemble.BaggingRegressor(n_jobs=4).n_jobs")) == "refused"


def test_the_arguments_of_a_shell_are_replaced_too(ask):
    assert ask("shell(ensemble.BaggingRegressor(n_jobs=4)).__dict__['n_jobs']").literal != (4,)


def test_the_fields_of_a_record_array_are_members(rehearsal):
    assert {"depth", "shape"} <= rehearsal.members(complete("np.rec.fromarrays([[1]], names='depth')")).keys()
