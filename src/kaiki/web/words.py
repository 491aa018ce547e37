"""The page's words, by the keys that its scripts use.

The words of an option's control are in the table of options.
A placeholder that is given itself as its value is filled in by the script.
"""

from kaiki.text import Text
from kaiki.web.guard import LOCKED
from kaiki.web.store import MAX_UPLOAD

_FRAME = {
    "language": Text("Language"),
    "steps": Text("Steps of the analysis"),
    "step.data": Text("Data"),
    "step.model": Text("Model"),
    "step.report": Text("Report"),
    "step.predict": Text("Predict"),
    "automatic": Text("Automatic"),
    "automaticIs": Text("Automatic ({choice})", choice="{choice}"),
    "choose": Text("Choose…"),
    "none": Text("Not used"),
    "setting": Text("{option}: {value}", option="{option}", value="{value}"),
    "inUse": Text("{count} in use", count="{count}"),
    "cancel": Text("Cancel"),
    "retry": Text("Try again"),
    "uploading": Text("Taking in the file"),
    "reading": Text("Reading the file"),
    "fitting": Text("Running the analysis"),
    "reporting": Text("Writing the report"),
    "predicting": Text("Making the predictions"),
    "saving": Text("Preparing the download"),
    "locked": LOCKED,
    "stopped": Text("kaiki has stopped. Start it again with kaiki serve, and open its address."),
    "failed": Text("kaiki could not take this request. Reload the page and try again."),
}

_DATA = {
    "title.data": Text("Choose your data"),
    "lead.data": Text(
        "Use a table with a row for each case and a column for each variable."
        " It never leaves this computer."
    ),
    "drop": Text("Drop a file here"),
    "formats": Text("Excel, CSV, SPSS, Stata, SAS or Parquet"),
    "file": Text("Choose a file"),
    "anotherFile": Text("Choose another file"),
    "tooLarge": Text(
        "This page takes files of up to {size:,} MB."
        " For a larger one, use kaiki fit in a terminal.",
        size=MAX_UPLOAD // 10**6,
    ),
    "examples": Text("Or try an example"),
    "example.height_weight": Text("Height and weight"),
    "example.height_weight.hint": Text("Simple regression, small enough to follow by hand"),
    "example.drinks": Text("Buying a drink"),
    "example.drinks.hint": Text("Logistic regression with categories, on synthetic data"),
    "example.birthwt": Text("Low birth weight"),
    "example.birthwt.hint": Text("Risk factors in 189 births, to try variable selection"),
    "howToRead": Text("How to read the file"),
    "firstRows": Text("The first rows"),
    "columns": Text("How each column was read"),
    "column": Text("Column"),
    "type": Text("Type"),
    "typeOf": Text("Type of {name}", name="{name}"),
    "type.number": Text("Numeric"),
    "type.category": Text("Categorical"),
    "type.date": Text("Date"),
    "flagged": Text("Needs attention"),
    "missing": Text("Missing"),
    "values": Text("Range or levels"),
    "toModel": Text("Next: choose the model"),
}

_MODEL = {
    "title.model": Text("Choose the model"),
    "lead.model": Text("Say what you want to explain, and which columns might explain it."),
    "outcome": Text("Outcome"),
    "outcome.hint": Text("The column to explain or predict"),
    "noOutcome": Text("Choose the outcome."),
    "predictors": Text("Predictors"),
    "noPredictors": Text("Tick at least one predictor."),
    "all": Text("Tick all"),
    "clear": Text("Untick all"),
    "reference": Text("Reference level"),
    "referenceOf": Text("Reference level of {name}", name="{name}"),
    "keep": Text("Always keep"),
    "keepOf": Text("Always keep {name}", name="{name}"),
    "interactions": Text("Interactions"),
    "interactions.hint": Text("Add a pair if the effect of one predictor may depend on the other."),
    "firstOfPair": Text("First predictor of the interaction"),
    "secondOfPair": Text("Second predictor of the interaction"),
    "add": Text("Add the pair"),
    "removeOf": Text("Remove {name}", name="{name}"),
    "analysis": Text("Analysis"),
    "useAll": Text("Use every ticked predictor"),
    "selectVariables": Text("Select among them"),
    "rowOptions": Text("Counts, trials, weights and clusters"),
    "inferenceOptions": Text("Tests, intervals and extra results"),
    "runFit": Text("Fit the model"),
    "runSelection": Text("Select variables"),
}

_RESULTS = {
    "title.report": Text("Read the report"),
    "lead.report": Text("The results, the checks and the working, to read here or to download."),
    "outdated": Text(
        "The data or the choices have changed since this model was fitted."
        " Run the analysis again to bring it up to date."
    ),
    "download": Text("Download"),
    "format.html": Text("HTML"),
    "format.docx": Text("Word"),
    "format.xlsx": Text("Excel"),
    "format.csv": Text("CSV"),
    "format.json": Text("Saved model"),
    "repeat": Text("Repeat this with a command or in Python"),
    "repeat.report": Text("Run either in the folder that has your data file."),
    "repeat.prediction": Text(
        "Download the saved model first, and run either in the folder that has the files."
    ),
    "command": Text("Command"),
    "copy": Text("Copy"),
    "copied": Text("Copied"),
    "toPredict": Text("Next: predict"),
    "title.predict": Text("Predict with the model"),
    "lead.predict": Text("Type the values of one case, or give a file with a row for each case."),
    "predictFrom": Text("Where the values come from"),
    "fromTyped": Text("Type values"),
    "fromFile": Text("Use a file"),
    "needsColumns": Text("The file needs these columns: {names}", names="{names}"),
    "noNumber": Text("Enter a number, such as 12.5."),
    "noDate": Text("Enter a date, such as 2024-01-31."),
    "predict": Text("Make the prediction"),
}

WORDS = _FRAME | _DATA | _MODEL | _RESULTS
