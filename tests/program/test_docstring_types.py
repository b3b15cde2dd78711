import pytest

from livetype.types.docstring_types import attribute_types, parameter_types, returned_types


def numpy_style(section, *entries):
    body = "".join(f"{entry}\n    Some words.\n" for entry in entries)
    return f"Summary.\n\n{section}\n{'-' * len(section)}\n{body}"


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("ndarray", ["ndarray"]),
        ("(N, M) ndarray", ["ndarray"]),
        ("ndarray of shape (n,) or (n, k)", ["ndarray"]),
        ("ndarray of floats", ["ndarray"]),
        ("list of str", ["list[str]"]),
        ("list of matching things", ["list"]),
        ("int or None, default=None", ["int", "None"]),
        ("dict[str, int] | None", ["dict[str, int]", "None"]),
        ("{'a', 'b'}, optional", ["str"]),
        (":class:`~sklearn.utils.Bunch`", ["sklearn.utils.Bunch"]),
        ("`~matplotlib.figure.Figure`", ["matplotlib.figure.Figure"]),
        ("{ndarray, sparse matrix} of shape (n, k)", []),
        ("whatever the callback gives", []),
        ("(" * 5000, []),
    ],
    ids=lambda each: str(each)[:30],
)
def test_ways_of_writing_a_type(written, expected):
    assert parameter_types(numpy_style("Parameters", f"x : {written}"), "x") == expected


@pytest.mark.parametrize(
    ("doc", "expected"),
    [
        (numpy_style("Returns", "a : int", "b : any old thing", "c : str"), [["int"], [], ["str"]]),
        (numpy_style("Returns", "DataFrame or None"), [["DataFrame", "None"]]),
        (numpy_style("Returns", "a : ndarray", "step : float, optional"), []),
        (numpy_style("Returns", "root : float", "r : Results (present if full)"), []),
        (numpy_style("Yields", "a : int"), []),
        ("Sum.\n\nReturns:\n    list[int]: The sums.\n", [["list[int]"]]),
        ("Returns:\n    bool: Whether it worked.\n", [["bool"]]),
        ("Sum.\n\nReturns:\n  A `tf.Tensor` of type `float32`.\n", [["tf.Tensor"]]),
        ("Sum.\n\nReturns:\n  A `Tensor` or a list of them.\n", []),
        ("Sum.\n\nReturns:\n  The reduced tensor.\n", []),
        ("Get.\n\n:return: The reply.\n:rtype: requests.Response\n", [["requests.Response"]]),
        ("zeros(*size, out=None) -> Tensor\n\nZeros.", [["Tensor"]]),
        ("sort(input) -> (Tensor, LongTensor)", [["Tensor"], ["LongTensor"]]),
        ("resize(src, dsize[, dst]) -> dst", []),
        ("Crop.\n\nReturns:\n    images: The crops.\n", []),
        (numpy_style("Returns", "self : object"), []),
        ("Returns a list.", []),
        (":", []),
        ("", []),
    ],
)
def test_returned_types(doc, expected):
    assert returned_types(doc) == expected


@pytest.mark.parametrize(
    "doc",
    [
        numpy_style("Parameters", "w, x : int", "y : str"),
        "Do.\n\nArgs:\n    x (int, optional): Words.\n    y: More.\n",
        "Do.\n\n:param int x: Words.\n",
        "Do.\n\n:param x: Words.\n:type x: int\n",
    ],
)
def test_parameters_in_each_style(doc):
    assert parameter_types(doc, "x") == ["int"]
    assert parameter_types(doc, "z") == []
    assert attribute_types(doc) == {}


@pytest.mark.parametrize(
    "doc",
    [
        numpy_style("Attributes", "size_ : int"),
        "Box.\n\nAttributes:\n    size_ (int): Words.\n",
        "Box.\n\n:ivar size_: Words.\n:vartype size_: int\n",
    ],
)
def test_attributes_in_each_style(doc):
    assert attribute_types(doc) == {"size_": ["int"]}
    assert parameter_types(doc, "size_") == []
