PYTHON ?= python3
BIN := .venv/bin
LOCALE := src/kaiki/locale

.PHONY: demo test lint bench reference keywords messages

demo: .venv/installed
	$(BIN)/kaiki fit examples/height_weight.csv "体重 ~ 身長"
	@echo
	$(BIN)/kaiki fit examples/drinks.csv "購入 ~ 性別 + 気温(℃) + 購入時間" --reference 性別=男性

test: .venv/installed-test
	$(BIN)/python -m pytest -q -n 2 --dist worksteal

lint: .venv/installed-test .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict src
	$(BIN)/lint-imports

# The peers get an environment of their own. JOBS picks jobs by part of their name.
bench: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks $(JOBS)

# Rewrites the values that the tests expect. Needs R.
reference:
	Rscript tests/reference/make.R

# Rewrites, from the table of options, the keywords that editors offer.
keywords: .venv/installed
	$(BIN)/python tools/keywords.py

# Brings new messages into the Japanese catalogue, and compiles it.
messages: .venv/installed-test
	cd src/kaiki && ../../$(BIN)/pybabel -q extract . -o ../../.venv/kaiki.pot \
		--no-default-keywords -k Text -k Plural:1,2 --add-location=file --width=100
	$(BIN)/pybabel -q update -i .venv/kaiki.pot -d $(LOCALE) -D kaiki --width=100 \
		--no-fuzzy-matching --ignore-obsolete --ignore-pot-creation-date
	$(BIN)/pybabel -q compile -d $(LOCALE) -D kaiki

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	@touch $@

.venv/installed-%: .venv/installed
	$(BIN)/python -m pip install -q -c constraints.txt -e ".[$*]"
	@touch $@

.venv-bench/installed: pyproject.toml benchmarks/requirements.txt benchmarks/constraints.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install -q -c benchmarks/constraints.txt -e . \
		-r benchmarks/requirements.txt
	@touch $@
