"""The sources that a report cites, each under its short citation."""

from __future__ import annotations

REFERENCES = {
    "Bates et al. 2024": (
        "Bates, S., Hastie, T. and Tibshirani, R. (2024). Cross-validation: what does it estimate and how well does "
        "it do it? Journal of the American Statistical Association 119, 1434-1445."
    ),
    "Breiman 1996": ("Breiman, L. (1996). Bagging predictors. Machine Learning 24, 123-140."),
    "Breiman 2001": ("Breiman, L. (2001). Random forests. Machine Learning 45, 5-32."),
    "Friedman 2001": (
        "Friedman, J. H. (2001). Greedy function approximation: a gradient boosting machine. Annals of Statistics 29, "
        "1189-1232."
    ),
    "Graf et al. 1999": (
        "Graf, E. et al. (1999). Assessment and comparison of prognostic classification schemes for survival data. "
        "Statistics in Medicine 18, 2529-2545."
    ),
    "Guo et al. 2017": (
        "Guo, C. et al. (2017). On calibration of modern neural networks. International Conference on Machine "
        "Learning, 1321-1330."
    ),
    "Harrell et al. 1982": (
        "Harrell, F. E. et al. (1982). Evaluating the yield of medical tests. JAMA 247, 2543-2546."
    ),
    "Ho 1998": (
        "Ho, T. K. (1998). The random subspace method for constructing decision forests. IEEE Transactions on Pattern "
        "Analysis and Machine Intelligence 20, 832-844."
    ),
    "Newcombe 2006": (
        "Newcombe, R. G. (2006). Confidence intervals for an effect size measure based on the Mann-Whitney statistic. "
        "Part 2: asymptotic methods and evaluation. Statistics in Medicine 25, 559-573."
    ),
    "Tibshirani and Knight 1999": (
        "Tibshirani, R. and Knight, K. (1999). Model search by bootstrap 'bumping'. Journal of Computational and "
        "Graphical Statistics 8, 671-686."
    ),
    "van der Laan et al. 2007": (
        "van der Laan, M. J., Polley, E. C. and Hubbard, A. E. (2007). Super learner. Statistical Applications in "
        "Genetics and Molecular Biology 6, article 25."
    ),
    "Varma and Simon 2006": (
        "Varma, S. and Simon, R. (2006). Bias in error estimation when using cross-validation for model selection. "
        "BMC Bioinformatics 7, 91."
    ),
    "Vickers and Elkin 2006": (
        "Vickers, A. J. and Elkin, E. B. (2006). Decision curve analysis: a novel method for evaluating prediction "
        "models. Medical Decision Making 26, 565-574."
    ),
    "Wichard and Ogorzalek 2004": (
        "Wichard, J. D. and Ogorzalek, M. (2004). Time series prediction with ensemble models. IEEE International "
        "Joint Conference on Neural Networks, 1625-1630."
    ),
    "Wilson 1927": (
        "Wilson, E. B. (1927). Probable inference, the law of succession, and statistical inference. Journal of the "
        "American Statistical Association 22, 209-212."
    ),
    "Wolpert 1992": ("Wolpert, D. H. (1992). Stacked generalization. Neural Networks 5, 241-259."),
}


def cited_in(text: str) -> list[str]:
    return [reference for citation, reference in REFERENCES.items() if citation in text]
