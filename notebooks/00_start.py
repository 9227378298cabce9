"""Can the judge be trusted?

Each notebook answers one question about this study.
"""

import marimo

app = marimo.App(width="medium", app_title="Start · skinlab", css_file="lab.css")

with app.setup:
    from skinlab.views import notebook as nb


@app.cell
def _():
    study = nb.current_study()
    nb.header(study, __file__)
    return (study,)


if __name__ == "__main__":
    app.run()
