"""Made-up reviews with a planted subject and a planted rating."""

import csv
import random

STARS = """<View>
  <Text name="text" value="$text"/>
  <Header value="How many stars does the writer give? R adds a star, and Ctrl+Enter submits." size="5"/>
  <Rating name="rating" toName="text" maxRating="5" icon="star" size="large" hotkey="r" required="true"/>
</View>"""
"""The default label config of version 0.1."""
SUBJECTS = {
    "kitchen": "kettle toaster blender oven pan whisk grater ladle skillet saucepan recipe dough",
    "garden": "hose shovel seeds soil lawn rake compost hedge sprinkler tulips mower weeds",
    "camera": "lens shutter tripod zoom flash aperture sensor focus photos exposure viewfinder pixels",
    "music": "guitar strings amplifier drums chords piano pedal tuner melody speakers bass tempo",
}
OPINIONS = {
    1: "awful terrible broken useless refund hate",
    2: "poor flimsy disappointing weak annoying meh",
    3: "okay average ordinary acceptable plain middling",
    4: "good nice solid pleased handy decent",
    5: "excellent perfect wonderful superb love amazing",
}
REVIEW = (
    "I bought the {} for my {} and {}. The {} is {}, and the {} with its {} seems {}. "
    "{} and {} go with the {}: {} and {}."
)


def reviews(count, seed=0):
    """Rows with id, text, subject and stars."""
    rng = random.Random(seed)
    rows = []
    for number in range(count):
        subject, stars = rng.choice(list(SUBJECTS)), rng.choice(list(OPINIONS))
        things, verdicts = rng.choices(SUBJECTS[subject].split(), k=9), rng.choices(OPINIONS[stars].split(), k=4)
        words = [*things[:4], verdicts[0], *things[4:6], verdicts[1], things[6].title(), *things[7:], *verdicts[2:]]
        rows.append({"id": f"{seed}-{number:05}", "text": REVIEW.format(*words), "subject": subject, "stars": stars})
    return rows


def stars_of(text):
    return next(stars for stars, words in OPINIONS.items() if text.rstrip(".").split()[-1] in words.split())


def subject_of(text):
    return next(subject for subject, words in SUBJECTS.items() if text.split()[3] in words.split())


def rating(stars):
    """A result for the default label config."""
    return [{"from_name": "rating", "to_name": "text", "type": "rating", "value": {"rating": stars}}]


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path
