"""One file for each question asked of a fit. Results are dataclasses with the JSON's keys."""
