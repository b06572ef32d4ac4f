"""Trains the five estimators on the UCI handwritten digits, beside scikit-learn's."""

import timeit
from functools import partial

from sklearn import naive_bayes
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import nbfast

MODELS = {
    "GaussianNB": {"var_smoothing": 0.01},
    "MultinomialNB": {},
    "ComplementNB": {},
    "BernoulliNB": {"binarize": 7},
    "CategoricalNB": {"min_categories": 17},
}


def microseconds(call):
    number = max(1, int(0.005 / min(timeit.repeat(call, number=1, repeat=3))))
    return min(timeit.repeat(call, number=number, repeat=7)) / number * 1e6


def main():
    X_train, X_test, y_train, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
    info = nbfast.runtime_info()
    print(f"nbfast {nbfast.__version__} on {info['isa']} kernels, up to {info['threads']} threads")
    print(f"{len(X_train):,} images to train and {len(X_test)} to test. Each pair is nbfast, then scikit-learn.\n")
    print(f"{'':14}{'accuracy':>14}{'fit, us':>24}{'predict, us':>24}{'one row, us':>24}")
    for name, parameters in MODELS.items():
        pair = [getattr(library, name)(**parameters).fit(X_train, y_train) for library in (nbfast, naive_bayes)]
        line = f"{name:14}" + "".join(f"{model.score(X_test, y_test):7.1%}" for model in pair)
        for method, arguments in ("fit", (X_train, y_train)), ("predict", (X_test,)), ("predict", (X_test[:1],)):
            ours, theirs = (microseconds(partial(getattr(model, method), *arguments)) for model in pair)
            line += f"{ours:10.1f}{theirs:7.0f}{theirs / ours:6.0f}x"
        print(line)


if __name__ == "__main__":
    main()
