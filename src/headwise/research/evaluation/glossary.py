"""The words of an evaluation's page, for a reader who has not seen the source."""

from headwise.research.training.folds import PROTOCOLS

SAEED = "Saeed, Al-Hamadi and Ghoneim, Sensors 15(9), 2015, doi 10.3390/s150920945"
SELIM = "Selim, Pagani and Stricker, CAIP 2015, doi 10.1007/978-3-319-23117-4_22"

COLUMNS = {
    "faces": ("faces", "The labelled faces that were tested"),
    "found": ("found", "The share of them that was detected. Errors are over these alone"),
    "yaw": ("yaw (°)", "The mean / standard deviation of the absolute error in turning sideways"),
    "pitch": ("pitch (°)", "The same, in looking up or down"),
    "roll": ("roll (°)", "The same, in tilting towards a shoulder"),
    "mae": ("MAE (°)", "The mean absolute error over the three angles"),
    "geodesic": ("geodesic (°)", "The angle of the one rotation from the answer to the label"),
    "protocol": ("protocol", "How the data was split into training and test faces"),
    "order": ("order", "The Euler order in which rotations were turned into angles"),
    "skipped_folds": ("skipped folds", "Folds with too few faces to train on, which were left out"),
    "unmatched_per_picture": ("unmatched a picture", "Heads found where no face is labelled"),
    "vectors": ("vectors", "The training faces that an RVM keeps, as a mean over the folds"),
    "extraction_ms": ("extraction (ms)", "The time to compute one face's features"),
    "regression_ms": ("regression (ms)", "The time from its features to its angles"),
}
"""Each figure's heading and meaning."""

TERMS = {
    **PROTOCOLS,
    "fixed model": "a model that was already trained is run on whole pictures, with its detector",
    "across data sets": "trained on one data set, and tested on another",
    "hog": "histograms of oriented gradients",
    "lbp": "local binary patterns",
    "gabor": "responses to Gabor filters",
    "grid": "mean intensities in a grid of cells",
    "embedding": "what the pose network computes before its answer",
    "depth-hog": "histograms of oriented gradients, of the depth",
    "depth-lbp": "local binary patterns, of the depth",
    "hpc": "head point cloud features: the principal axes of the face's points",
    "mcdp": "multi-scale comparative depth patches",
    "svr": "support vector regression",
    "rvm": "a relevance vector machine",
    "rvm-cascade": "a tree of RVMs, in which each hands a face on to one for a narrower range",
}
"""Protocols, features and regressors."""
