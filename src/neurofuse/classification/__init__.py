"""Classifiers: one module each."""

from neurofuse.classification.base import Classifier
from neurofuse.settings import Registry

CLASSIFIERS: Registry[Classifier] = Registry(
    "classifier",
    __name__,
    mksvm="mksvm:MultiKernelSvm",
    svm="svm:Svm",
    rf="rf:RandomForest",
    knn="knn:NearestNeighbours",
    logistic="logistic:Logistic",
    hdnn="hdnn:Hdnn",
)
