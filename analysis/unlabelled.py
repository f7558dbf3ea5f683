"""Learning for a file's unlabelled rows. Its order shows whether it is sorted, and which labels may be a sample."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ato.analysis.examples import Examples
from ato.corpus.documents import Documents
from ato.corpus.errors import AtoError
from ato.corpus.scale import Label
from ato.models.learning import LEAST_CALIBRATION_LABELS, Learner
from ato.models.quality import LEAST_TEXTS
from ato.models.resemblance.adjusting import adjusted, compare, sample_features
from ato.models.resemblance.comparison import HARDLY_COVERED, MOST_UNLABELLED, Comparison

SAMPLE = LEAST_CALIBRATION_LABELS
NEIGHBOURS = 21
FEWEST_TO_REFUSE = 30
MOSTLY_COVERED = 0.7
BY_LABEL = "its labels", "come in runs of one answer", "Most predictions would be wrong."
BY_LENGTH = "the length of its texts", "stand together", "Nothing shows how often a prediction would be right."

log = logging.getLogger(__name__)


def learn_for_unlabelled(
    documents: Documents, examples: Examples, model: str, seed: int, *, allow_sorted: bool = False
) -> Learner:
    """A learner with the quality and the confidence that hold for those rows."""
    learner, scale = examples.learn(model, seed), examples.labels.scale
    rows = examples.labels.unlabelled_rows
    texts = [documents.texts[row] for row in rows]
    if not texts or len(examples.rows) < LEAST_TEXTS:
        return learner
    others = sample_features(examples.corpus, texts, seed, examples.labels.prelabels_of(rows))
    comparison = compare(learner, scale, examples.features, others, seed)
    if comparison.alike or comparison.covered >= (MOSTLY_COVERED if comparison.is_certain else 2 * HARDLY_COVERED):
        return adjusted(learner, comparison, scale, len(texts))

    from scipy.ndimage import uniform_filter1d

    is_labelled = np.array([label is not None for label in examples.labels.values], dtype=float)
    in_block = uniform_filter1d(is_labelled, NEIGHBOURS)[examples.rows] > 0.5
    block = [label for label, inside in zip(examples.values, in_block, strict=True) if inside]
    is_one_end = 2 * len(block) > len(in_block) and len(texts) >= FEWEST_TO_REFUSE
    is_sorted, by_length = is_one_end and _come_in_runs(block), is_one_end and _is_sorted_by_length(documents.texts)
    is_lopsided = is_sorted or by_length or comparison.covered < 2 * HARDLY_COVERED
    # A hundred rows seldom show a slight difference, so they would pass for a random sample.
    for sample in _possible_samples(in_block) if is_lopsided else ():
        if Comparison(examples.features[sample], others, seed).alike:
            log.info(
                "Only %d of the labelled rows resemble the unlabelled ones. The score rests on those.", sample.sum()
            )
            learner = examples.learn(model, seed, sample)
            return replace(learner, quality=learner.quality.on_unlabelled(len(texts), True, comparison.copies))
    if (is_sorted or by_length) and not allow_sorted:
        key, sign, harm = BY_LABEL if is_sorted else BY_LENGTH
        raise AtoError(
            f"{documents.table.path} seems to be sorted by {key}: the {len(block):,} labelled rows {sign}, "
            f"and the {len(texts):,} other rows are unlike them. {harm} "
            f"Label at least {SAMPLE} of the other rows, picked at random, and run the command again. "
            "To go on all the same, give --allow-sorted."
        )
    return adjusted(learner, comparison, scale, len(texts), is_sorted)


def _possible_samples(in_block: np.ndarray) -> Iterator[np.ndarray]:
    """Where labels added at random end up: scattered over the file, in a block of their own, or at a block's end."""
    places = np.arange(len(in_block))
    for sample in (~in_block, in_block, places >= len(places) - SAMPLE, places < SAMPLE):
        if 0.8 * SAMPLE <= sample.sum() < len(sample):
            yield sample


def _is_sorted_by_length(texts: Sequence[str]) -> bool:
    """Length can hide a difference in subject or period, which no comparison of the texts then finds.

    It may have been counted in words or in characters. Two sources, one after the other, are not sorted within.
    """
    from scipy.stats import spearmanr

    lengths = np.array([(len(text), len(text.split())) for text in texts[:: len(texts) // MOST_UNLABELLED + 1]])
    return any(np.ptp(each) and abs(spearmanr(each, np.arange(len(each)))[0]) > 0.95 for each in lengths.T)


def _come_in_runs(labels: Sequence[Label]) -> bool:
    """Whether each label keeps to one stretch of the rows, but for a few strays, or numbers only rise or only fall."""
    codes = np.unique([str(label) for label in labels], return_inverse=True)[1]
    if codes.max() < len(codes) / 2:
        by_chance = len(codes) * (1 - np.sum((np.bincount(codes) / len(codes)) ** 2))
        return bool(np.count_nonzero(np.diff(codes)) <= max(codes.max(), by_chance / 4))
    steps = np.diff(labels) if isinstance(labels[0], float) else np.array([-1, 1])
    return bool(min(np.mean(steps < 0), np.mean(steps > 0)) < 0.05)
