"""The panel above a reviewer's page, with the answers that were given."""

from ato.corpus.errors import AtoError
from ato.studio.api.client import Project
from ato.studio.page.topic_line import without_topic_line

KEY = "ato_review"
_PANEL = f"""<View>
<View className="ato-review">
  <Header value="${KEY}" size="5"/>
  <Style>
.ato-review {{ margin-bottom: 18px; padding: 8px 14px; border-radius: 6px; max-height: 30vh; overflow-y: auto;
  background: #e8a33d2e; border-left: 4px solid #e8a33d }}
.ato-review :not(style) {{ margin: 0 !important; font-size: 16px; font-weight: 400; line-height: 1.5;
  white-space: pre-line }}
.ato-review :not(style)::first-line {{ font-weight: 600 }}
.ato-review ~ * .ato-side {{ max-height: max(calc(100vh - 300px), 300px) }}
  </Style>
</View>
"""


def with_review_panel(xml: str) -> str:
    """The same controls, and so the same keys."""
    return f"{_PANEL}{without_topic_line(xml).strip()}\n</View>\n"


def is_review_queue(project: Project) -> bool:
    return f'"${KEY}"' in (project.fields["label_config"] or "")


def refuse_review_queue(project: Project) -> None:
    if is_review_queue(project):
        raise AtoError(f"Project {project.id} is a review queue. Give --project the project that its title names.")
