"""Drawing takes longer than the rest of most runs and nights, and has tests of its own."""

from unittest import mock

from tuner.report.page import figures
from tuner.report.page.render import html_page
from tuner.session import job
from tuner.session.night import folder


def draw_nothing(patch):
    """`patch` sets an attribute. `tuner report` and `tuner plot` still draw."""
    patch(job, "draw_curve", lambda verdict: None)
    patch(folder, "html_page", _page_without_pictures)


def is_drawing():
    return folder.html_page is html_page


def _page_without_pictures(*arguments, **keywords):
    with mock.patch.object(figures, "_figure", return_value=None):
        return html_page(*arguments, **keywords)
