"""What scikit-learn is told about the estimators whose input is a matrix of word counts."""

from sklearn.utils import Tags


class TakesCounts:
    """It goes first among the bases, so that it sees the tags of the others."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        if predictor := tags.regressor_tags or tags.classifier_tags:
            predictor.poor_score = True  # scikit-learn's sample data are not word counts
        return tags
