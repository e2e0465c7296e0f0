"""For instructors: releases, nbgrader, whole classes and Gradescope."""
