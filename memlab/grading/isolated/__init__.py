"""Runs a student's code where it can reach neither the instructor's files nor its own results.

`processes` starts a `worker`, in which the cells run, and a `judge`, in which the checks run. Each is shut in by
`sandbox`, and they talk over a `bridge`.
"""
