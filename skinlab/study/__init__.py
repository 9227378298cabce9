"""The rubric, the table reader and the study folder."""
