"""Lets `pytest`, an IDE or GitHub Classroom run the checks that `grade` runs."""

from grader.student.testing import graded, pytest_generate_tests, test_check
