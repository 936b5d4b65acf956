"""Exercises, quizzes and grading. A notebook needs only `Exercise`; see docs/instructors.md for the rest.

`runner` grades one notebook, and `classroom` a whole class.
"""

from memlab.grading.exercise import Exercise

__all__ = ["Exercise"]
