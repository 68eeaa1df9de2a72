"""Training error falls with capacity, test error does not, and small data estimate it poorly."""

import numpy as np
from _figure import panels, seeds, show, spread

import entool as et


def sample(count, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, count)
    return x, np.sin(4 * x) + 0.3 * rng.normal(size=count)


def powers(x, degree):
    return np.polynomial.legendre.legvander(x, degree)[:, 1:]


def mse(model, x, y, degree):
    return np.mean((et.predict(model, powers(x, degree)) - y) ** 2)


degrees, new = np.arange(1, 15), sample(3000, 99_999)
samples = seeds(40)
errors = np.empty((2, len(samples), len(degrees)))
for at, seed in enumerate(samples):
    x, y = sample(30, seed)
    for degree in degrees:
        model = et.train(et.ridge(0), powers(x, degree), y)
        errors[:, at, degree - 1] = mse(model, x, y, degree), mse(model, *new, degree)
training, test = np.median(errors, axis=1)
print(f"Training error is least at degree {degrees[training.argmin()]}, test error at {degrees[test.argmin()]}.")

ratios = {}
for count in 20, 60, 200, 1000:
    ratios[f"{count} rows"] = []
    for seed in samples:
        x, y = sample(count, seed)
        estimate = et.crossvalidate(et.ridge(), powers(x, 5), y, seed=seed).value
        ratios[f"{count} rows"].append(np.sqrt(estimate / mse(et.train(et.ridge(), powers(x, 5), y), *new, 5)))

left, right = panels(
    f"{len(samples)} samples of 30 rows: median and quartiles", "cross-validation on as many of each size", width=5.5
)
for name, values in zip(("training", "test"), errors, strict=True):
    left.semilogy(degrees, np.median(values, axis=0), label=name)
    left.fill_between(degrees, *np.quantile(values, [0.25, 0.75], axis=0), alpha=0.25)
left.set(xlabel="degree of the polynomial", ylabel="MSE", ylim=(0.02, 10))
left.legend()
spread(right, ratios, "estimated / true RMSE")
right.set_xscale("log")
right.set_xlim(left=0.3)
right.axvline(1, color="grey")
show()
