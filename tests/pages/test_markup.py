import html

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from laff_app.pages.shared.markup import hover, plain, shorten
from laff_core.frontend import counted, duration

TEXT = st.text("ab1 \n*_`[]()<>&#;:$\\!|~-=@/.%{}é😀", max_size=30)


@given(TEXT)
@settings(derandomize=True)
def test_plain_text_renders_as_itself(text):
    rendered = MarkdownIt().renderInline(plain(text))
    assert "<" not in rendered
    assert html.unescape(rendered).replace("\u2060", "") == " ".join(text.split())


@given(TEXT)
@settings(derandomize=True)
def test_hover_text_has_no_tags_or_variables(text):
    escaped = hover(text)
    assert "<" not in escaped
    assert "%{" not in escaped
    assert html.unescape(escaped) == " ".join(text.split())


def test_wording():
    assert shorten("one two three", 9) == "one two…"
    assert hover("a <b> c", width=5) == "a &lt;b&gt;<br>c"
    assert [counted(1, "entry"), counted(1200, "label")] == ["1 entry", "1,200 labels"]
    assert [duration(s) for s in (4.4, 59.7, 7800)] == ["4 s", "1 min 0 s", "2 h 10 min"]
