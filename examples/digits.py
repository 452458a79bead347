"""Score a model that tells the digit 9 from the others.

digits.csv holds a logistic regression's predictions for 450 images of the UCI "Optical Recognition
of Handwritten Digits" data (Alpaydin and Kaynak, CC BY 4.0).
"""

from pathlib import Path

import numpy as np
from fourfold import (
    classification_report,
    confusion_matrix,
    precision_score,
    recall_score,
    roc_auc_score,
)

columns = {"names": ("label", "prediction", "score"), "formats": (int, int, float)}
path = Path(__file__).with_name("digits.csv")
label, prediction, score = np.loadtxt(path, columns, delimiter=",", skiprows=1, unpack=True)

print(confusion_matrix(label, prediction).tolist())
print(f"precision {precision_score(label, prediction):.4f}")
print(f"recall    {recall_score(label, prediction):.4f}")
print(f"ROC AUC   {roc_auc_score(label, score):.4f}")
print(classification_report(label, prediction, target_names=["not nine", "nine"], digits=4))
