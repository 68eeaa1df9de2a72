from entool.learners.compose.pipeline import pipeline
from entool.learners.compose.recording_steps import *
from entool.learners.linear.ridge import ridge


def default_views(data):
    return [convolutions()]


def for_recordings(data, more):
    return [(pipeline([convolutions()], ridge()), True)]
