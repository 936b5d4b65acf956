"""Exercises, quizzes and grading. A notebook needs only `Exercise`; see docs/instructors.md for the rest.

To follow the grading of one notebook, read `runner`. It starts a `worker`, in which the cells run, and a `judge`, in
which the checks run. Each is shut in by `sandbox`, and they talk over a `bridge`. `classroom` does a whole class.
"""

from memlab.grading.exercise import Exercise

__all__ = ["Exercise"]
