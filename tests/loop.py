"""Steps of the labelling loop that several tests share."""

import httpx

from ato.corpus.holdout import held_out
from tests.reviews import rating, reviews, stars_of
from tests.servers import until


def true_rating(text):
    return rating(stars_of(text))


def labelled_tasks(count, labelled, answer=true_rating, seed=0):
    """Tasks for `new_project`, of which the first come with an annotation: far quicker than submitting each."""
    return [
        {
            "data": {"text": row["text"]},
            "annotations": [{"result": answer(row["text"]), "ground_truth": False}] * (number < labelled),
        }
        for number, row in enumerate(reviews(count, seed))
    ]


def label(annotator, project_id, count, answer=true_rating):
    """Work through the queue as the page does; gives the tasks as they were served."""
    served = []
    for _ in range(count):
        served.append(task := annotator.next_task(project_id))
        annotator.submit(task, answer(task["data"]["text"]), lead_time=1 + len(served) / 8)
    return served


class Caller:
    """Calls a backend for one project, as Label Studio does."""

    def __init__(self, backend, project, **options):
        self.project, self.http = project, httpx.Client(base_url=backend.url, timeout=60, **options)

    def post(self, path, **body):
        return self.http.post(path, json={"project": self.project.uid, **body})

    def version(self, **body):
        return self.post("/setup", schema=self.project.fields["label_config"], **body).json()["model_version"]

    def state(self):
        return self.http.get(f"/status/{self.project.uid}").json()

    def suggestions(self, texts, config=None):
        """A list of predictions for each text, asked for under ids that are not held out."""
        ids = (number for number in range(1, 10**6) if not held_out(number))
        tasks = [{"id": next(ids), "data": {"text": text}} for text in texts]
        answer = self.post("/predict", tasks=tasks, label_config=config or self.project.fields["label_config"])
        return answer.json()["results"]

    def fitted_on(self, labelled):
        """Wait until the backend serves a model of this many labelled tasks, with no news left; gives that fit."""

        def fit():
            state = self.state()
            last = state.get("last_fit", {})
            is_served = last.get("labelled") == labelled and last["version"] == state["version"]
            return is_served and not state["pending"] and last

        return until(fit)
