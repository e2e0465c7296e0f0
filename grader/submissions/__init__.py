"""From folders, notebooks and LMS downloads to the program to run for each exercise. No code runs here."""
