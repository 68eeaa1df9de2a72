"""The main job on scikit-learn's diabetes data: one fit, its test error, and what the averaging gained."""

import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split

import entool as et

X, X_new, y, y_new = train_test_split(*load_diabetes(return_X_y=True), test_size=0.25, random_state=0)

model = et.crosstrain(X, y, seed=0)
print(model)

z = et.predict(model, X_new)
print(f"\nTest RMSE {np.sqrt(np.mean((z - y_new) ** 2)):.1f}; always answering the mean gives {np.std(y_new):.1f}.")

E, E_bar, A_bar = et.ens_decompose(model, X_new, y_new)
print(f"E = E_bar - A_bar: {E:.1f} = {E_bar:.1f} - {A_bar:.1f}")
