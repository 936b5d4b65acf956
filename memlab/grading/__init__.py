"""Exercises, quizzes and grading. A notebook needs only `Exercise`; see docs/instructors.md for the rest.

`exercise` runs a week's `checks` in a student's own Jupyter, and `runner` runs them on a saved notebook.
`classroom` grades a class: it finds the `submissions`, grades them in a `batch`, adds them to the `record`, joins
them with the `gradebook` and the `marks` in a `roster`, and writes the `output`.
`generate`, `handout` and `project` make notebooks and folders for students.
"""

from memlab.grading.exercise import Exercise

__all__ = ["Exercise"]
