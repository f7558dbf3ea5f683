"""Projects to finish, and simulated annotators who press the plain button."""

import csv
import json

from typer.testing import CliRunner

from ato.cli.main import app
from tests.reviews import SUBJECTS, reviews, subject_of

CHOICES = "".join(f'<Choice value="{name}"/>' for name in SUBJECTS)
SUBJECT = f'<Choices name="subject" toName="text" required="true">{CHOICES}</Choices>'
CONFIG = f'<View><Text name="text" value="$text"/>{SUBJECT}</View>'
BOTH = CONFIG.replace("</View>", '<Rating name="rating" toName="text" maxRating="5" required="true"/></View>')


def command(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


def finish(project, *flags):
    return json.loads(command("finish", "--project", project.id, "--json", *flags))


def choice(name):
    return [{"from_name": "subject", "to_name": "text", "type": "choices", "value": {"choices": [name]}}]


def truly(text):
    return choice(subject_of(text))


def work(person, project, count, answer=truly):
    """Label up to `count` tasks, and give them as they were served."""
    served = []
    while len(served) < count and (task := person.next_task(project.id)):
        person.submit(task, answer(task["data"]["text"]), lead_time=10)
        served.append(task)
    return served


def tasks_of(count, labelled=0, answer=truly, **more):
    return [
        {"data": {"id": row["id"], "text": row["text"]}, **more}
        | {"annotations": [{"result": answer(row["text"]), "ground_truth": False}] * (number < labelled)}
        for number, row in enumerate(reviews(count))
    ]


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
