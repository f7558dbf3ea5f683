from ato.studio.api.client import Studio, where
from ato.studio.api.views import ensure_default_view, read_views, save_view
from tests.faults import Fault
from tests.queues import listed, writes
from tests.reviews import reviews


def test_a_view_hides_unshown_data_and_is_made_once_even_if_the_answer_is_lost(studio, new_project, proxy):
    project, client = new_project(reviews(6)), Studio.from_environment()
    proxy.faults.append(Fault("POST", "/api/dm/views/", applied=True))
    ensure_default_view(client, project)
    ensure_default_view(client, project)
    (view,) = read_views(studio, project)
    for hidden in view["data"]["hiddenColumns"].values():
        assert {name for name in hidden if "data." in name} == {
            f"tasks:data.{key}" for key in ("id", "subject", "stars")
        }
    ids = listed(studio, view)
    later = save_view(client, project, "Later", [where("id", "greater", ids[2])], "-id")
    assert listed(studio, later) == ids[:2:-1]
    writes(proxy)
    assert save_view(client, project, "Later", [where("id", "greater", ids[2])], "-id")["id"] == later["id"]
    assert writes(proxy) == []
