"""Documents for the rendering tests. Their figures are synthetic."""

import numpy as np

from kaiki.document import (
    GAP,
    Axis,
    Band,
    Calculator,
    Call,
    Chart,
    ChoiceInput,
    DesignColumn,
    Document,
    Facts,
    Intervals,
    Labels,
    Line,
    Math,
    Name,
    Notice,
    NumberInput,
    Paragraph,
    Points,
    Reference,
    Row,
    Section,
    Span,
    Sum,
    Symbol,
    Table,
    at_least,
    count,
    exp,
    interval,
    number,
    p_value,
    percent,
    sqrt,
    working_p,
)

AWKWARD = [
    "<script>alert(1)</script>",
    "</script>",
    "=1+1",
    "[red]",
    "$x$",
    r"$\frac$",
    "a|b",
    "{0}",
    "{{7*7}}",
    "**b**",
    "_u_",
    "`c`",
    "[a](b)",
    "&amp;",
    "\"q'",
    "<r>x</r>",
    "# h",
    "1. x",
    "- x",
    "~~~",
    "__proto__",
]


def everywhere(name):
    """The name in every place where words can stand."""
    blocks = [
        Paragraph(name),
        Notice("warning", name),
        Facts([(name, name)]),
        Table([name, name], [[name, name]], name, [name], [Span(name, 1, 1)]),
        Math(Name(name), Name(name, 2) + Symbol("b", 1, sub=name), 3, name),
        Calculator(
            name,
            [ChoiceInput(name, ["other", name])],
            [DesignColumn([("is", ("input", name), name)], 2.0)],
        ),
    ]
    return Document(name, [Section(name, blocks)])


def charts(say=lambda english, japanese: japanese):
    x = np.linspace(150, 185, 40)
    fit = 0.73 * x - 60
    spread = 2 + (x - 168) ** 2 / 90
    t = np.linspace(-5, 5, 201)
    density = 0.38 * (1 + t**2 / 5) ** -3
    tail = t >= 2.57
    noise = np.random.default_rng(1).normal(0, 4, 40)
    return [
        Chart(
            say("Odds ratios", "オッズ比"),
            Axis(say("Odds ratio", "オッズ比"), log=True),
            Axis(categories=["age", "race[black]", "気温(℃)", "rare[yes]"]),
            [
                Reference("x", 1),
                Intervals(range(4), [0.9, 1.2, 0.3, 2], [1.05, 9.7, 0.8, np.inf]),
                Points([0.97, 3.4, 0.5, np.inf], range(4)),
            ],
        ),
        Chart(
            say("Data and fitted line", "データと回帰直線"),
            Axis("身長"),
            Axis("体重 ŷ R²"),
            [
                Band(x, fit - 3 * spread, fit + 3 * spread, say("Prediction", "予測区間"), "muted"),
                Band(x, fit - spread, fit + spread, say("Confidence", "信頼区間")),
                Points(x, fit + noise),
                Line(x, fit, tone="accent"),
                Labels([x[24]], [fit[24] + noise[24]], ["25"]),
            ],
            say("The line is the fitted mean.", "直線は予測される平均です。"),
        ),
        Chart(
            say("The t distribution", "t分布"),
            Axis("t"),
            Axis(limits=(0, 0.4)),
            [
                Line(t, density),
                Band(t[tail], 0 * t[tail], density[tail], say("Rejection", "棄却域"), "accent"),
                Reference("x", 3.86, "t = 3.858"),
            ],
        ),
        Chart(
            "ROC",
            Axis("1 − specificity"),
            Axis("感度"),
            [Line([0, 0.1, 0.4, 1], [0, 0.5, 0.8, 1]), Line([0, 1], [0, 1], "", "muted", True)],
            square=True,
        ),
        Chart(
            say("Selection path", "変数選択の経過"),
            Axis(categories=["start", "+ 気温(℃)", "+ 購入時間", "+ smoking", "− race"]),
            Axis("AIC"),
            [
                Line(range(5), [236, 228, 222, 219, 218]),
                Points(range(5), [236, 228, 222, 219, 218]),
            ],
        ),
    ]


def report(lang="ja", with_charts=False):
    def say(english, japanese):
        return japanese if lang == "ja" else english

    def estimates(odds, low, high, p):
        return [number(odds), interval(low, high), p_value(p)]

    inference = [say("Odds ratio", "オッズ比"), say("95% CI", "95%信頼区間"), say("p-value", "p値")]
    table = Table(
        [say("Characteristic", "説明変数"), say("Events/n", "イベント数/n"), *inference * 2],
        [
            [
                "気温(℃)",
                "59/189",
                *estimates(1.23456, 1.1, 1.4, 1e-9),
                *estimates(12.5, 1.02, 153.2, 0.0119),
            ],
            ["race", "", "", "", p_value(0.08), "", "", p_value(0.02)],
            Row(["white", "23/96", say("Reference", "基準")], indent=True),
            Row(
                [
                    "black",
                    "11/26",
                    *estimates(2.3, 0.93, 5.8, 0.07),
                    *estimates(np.inf, 2, np.inf, None),
                ],
                indent=True,
            ),
            Row([say("Total", "合計"), count(1189)], strong=True),
        ],
        say("Crude and adjusted odds ratios", "粗オッズ比と調整オッズ比"),
        [say("Intervals are by profile likelihood.", "信頼区間はプロファイル尤度によります。")],
        [Span(say("Crude", "単変量"), 2, 3), Span(say("Adjusted", "多変量"), 5, 3)],
    )
    b, se, t = Symbol("b", 0.725287), Symbol("SE", 0.188016, sub="b"), Symbol("t", 3.857587)
    mean = Symbol("x̄", 168.0)
    squares = [(x - mean) ** 2 for x in (152, 160.5, 171.25, 166.125, 183)]
    working = [
        Math(
            Symbol("S", sub="xx"),
            Sum((Symbol("x") - mean) ** 2, [*squares[:4], GAP, squares[4]]),
            870,
            say(
                "Add up the squared deviations.", "偏差を2乗して合計すると、偏差平方和になります。"
            ),
        ),
        Math(
            se,
            sqrt(Symbol("RSS", 153.772) / (Symbol("n", 7) - 2) / Symbol("S", 870, "xx")),
            0.188016,
        ),
        Math(
            t, b / se, 3.857587, say("The slope in standard errors.", "傾きを標準誤差で割ります。")
        ),
        Math(Symbol("p"), Call("P", [at_least(abs(Symbol("T")), t)]), working_p(0.0)),
        Math(Symbol("ŷ"), 1 / (1 + exp(-(Symbol("a", -6e-7) + b * Name("気温(℃)", -2)))), 0.18991),
    ]
    calculator = Calculator(
        say("Predicted weight", "体重の予測値"),
        [NumberInput("身長", 168, 152, 183), ChoiceInput("性別", ["女性", "男性"])],
        [DesignColumn([], 62.0), DesignColumn([("input", "身長")], 0.725, 168)],
        root=[[2.1, 0], [0, 0.188]],
        critical_value=2.571,
        residual_variance=30.75,
    )
    return Document(
        say("Logistic regression", "ロジスティック回帰分析"),
        [
            Facts(
                [
                    (say("Formula", "式"), "購入 ~ 性別 + 気温(℃)"),
                    (say("Rows used", "使用した行数"), count(1189)),
                    (say("Accuracy", "正解率"), percent(0.7312)),
                ]
            ),
            Notice("ok", say("The fit converged.", "計算は収束しました。")),
            Notice(
                "warning",
                say(
                    "There are only 6.6 events for each coefficient, "
                    "so the estimates may be unstable. "
                    "Use fewer predictors, or try --firth.",
                    "係数1つあたりのイベント数が6.6しかないため、"
                    "推定値が不安定な可能性があります。"
                    "説明変数を減らすか、Firth法（--firth）を試してください。",
                ),
            ),
            Section(
                say("Results", "結果"),
                [
                    table,
                    Paragraph(
                        say(
                            "With the other predictors held fixed, "
                            "the odds rise with temperature (p < 0.0001), "
                            "and the null hypothesis is rejected at the 5% level.",
                            "他の説明変数を一定にすると、"
                            "気温(℃)が1上がるごとにオッズは1.235倍になります"
                            "（p < 0.0001）。有意水準5%で帰無仮説は棄却されます。",
                        )
                    ),
                ],
            ),
            Section(say("Charts", "グラフ"), charts(say) if with_charts else []),
            Section(say("Try a prediction", "予測してみる"), [calculator]),
            Section(say("The working", "計算の過程"), working, folded=True),
        ],
    )
