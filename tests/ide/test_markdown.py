import random

import pytest
from markdown_it import MarkdownIt

from livetype.ide.cursor.docstring_signatures import split_signatures
from livetype.ide.display.hover import Description
from livetype.ide.display.markdown import LONGEST_DOCSTRING, render_docstring
from livetype.ide.display.presentation import signature_text

RENDERER = MarkdownIt("commonmark").enable("table")


def html(docstring):
    return RENDERER.render(render_docstring(docstring))


def active_parts(markdown):
    """Whatever a renderer would do more with than show."""
    for block in RENDERER.parse(markdown):
        for token in (block, *(block.children or ())):
            is_link = token.type == "link_open" and not token.attrs["href"].startswith(
                ("https://", "http://")
            )
            if is_link or token.type in ("html_block", "html_inline", "image"):
                yield token


def test_numpy_style():
    page = html("Sum.\n\nParameters\n----------\na : int\n    The first.\n\n>>> f(1)\n<Thing 1>\n")
    assert "<h4>Parameters</h4>" in page
    assert "<li><code>a</code>: int<br />" in page
    assert "&lt;Thing 1&gt;\n</code></pre>" in page
    assert "-----" not in page


def test_google_style_mixed_with_rest():
    page = html(
        """Adds :attr:`other` to a :class:`~torch.Tensor`.

        Args:
            input (Tensor): the first,
                which goes on.
            **kwargs: the rest.

        Returns:
            The sum.

        Example::

            >>> add(1, 2)
            3
        """
    )
    assert "<li><code>input</code> (Tensor): the first,\nwhich goes on.</li>" in page
    assert "<li><code>**kwargs</code>: the rest.</li>" in page
    assert "<h4>Returns</h4>\n<p>The sum.</p>" in page
    assert '<code class="language-python">&gt;&gt;&gt; add(1, 2)' in page
    assert ":attr:" not in page


def test_rest_fields_and_markdown_fences():
    page = html("Calls __init__.\n\n```python\nArgs:\nx = a[0] < b\n```\n\n:param url: Where to go.\n")
    assert "Args:\nx = a[0] &lt; b" in page
    assert "Calls __init__." in page
    assert "<code>url</code>: Where to go." in page


def test_formulas_and_references():
    page = html("See the :ref:`guide <label>` for :math:`x_i^*`.\n\n.. math::\n    a_i * b_i\n")
    assert "See the guide for <code>x_i^*</code>." in page
    assert '<code class="language-latex">a_i * b_i' in page


def test_a_note_renders_as_itself():
    assert "<p>of __call__ and a_b *c*</p>" in RENDERER.render(
        Description("", "of __call__ and a_b *c*").markdown()
    )


def test_web_links_stay():
    assert '<a href="https://example.org/a">the guide</a>' in html(
        "See `the guide <https://example.org/a>`_."
    )


MARKUP = [
    *("<b>", "<!--", "![a](https://example.org/a.png)", "[a](command:x)", "<command:x>", "[a]: command:x"),
    *("[a]", "`a <command:x>`_", ".. image:: https://example.org/a.png", "[a](https://example.org)", "!"),
    *("`", "``", "```", "~~~", "\\", "\n", "\n\n", "\r", "    ", " ", "- ", "> ", "|", "|-|", "::", ">>> "),
    *("Args:\n", "__a__", "a", ":math:`", "\\_"),
]


def test_no_mixture_of_markup_comes_alive():
    assert all(any(active_parts(each)) for each in MARKUP[:5] if each != "<!--")
    rng = random.Random(1)
    for _ in range(1500):
        text = "".join(rng.choices(MARKUP, k=rng.randint(1, 12)))
        markdown = Description(code=text, note=text, docstring=text).markdown()
        assert not any(active_parts(markdown)), text


def test_a_huge_docstring_is_cut():
    assert len(render_docstring("word word\n" * 100_000)) < 2 * LONGEST_DOCSTRING


@pytest.mark.parametrize(
    ("docstring", "expected", "rest"),
    [
        ("f(*size, out=None) -> Tensor\n\nZeros.", ["f(*size, out=None) -> Tensor"], "Zeros."),
        ("f(a, b[, c[, d]]) -> dst\n.   @brief Go.", ["f(a, b, c=..., d=...) -> dst"], "@brief Go."),
        ("f(a=1[, b])", ["f(a=1, b=...)"], ""),
        ("f(stop) -> r\nf(start, stop) -> r\n\nGo.", ["f(stop) -> r", "f(start, stop) -> r"], "Go."),
        ("f(a, /, *,\n  b: dict[str, int] = ')')\nGo.", ["f(a, /, *, b: dict[str, int] = ')')"], "Go."),
        ("c = f(alpha,a,[beta,c])\n\nGo.", ["f(alpha, a, beta=..., c=...)"], "Go."),
        ("f(1, 2)\nGo.", [], "f(1, 2)\nGo."),
        ("g(a)\nGo.", [], "g(a)\nGo."),
        ("f(a) is what it does.", [], "f(a) is what it does."),
        ("f(a", [], "f(a"),
    ],
)
def test_signature_lines(docstring, expected, rest):
    signatures, prose = split_signatures(docstring, "f")
    assert [signature_text("f", each, each.returns) for each in signatures] == expected
    assert prose == rest


def test_pybind_overloads():
    docstring = (
        "f(*args, **kwargs)\nOverloaded function.\n\n1. f(self: A, a: int) -> int\n\n2. f(self: A) -> str\n"
    )
    assert [each.returns for each in split_signatures(docstring, "f")[0]] == ["int", "str"]
