"""One file for each question asked of a fit. Results are frozen dataclasses with the JSON's keys."""
