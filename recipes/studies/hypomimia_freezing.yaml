# The hypomimia paper's second experiment: tuning on action units, with more or less of the network frozen.
# At the paper's size, add the overlay and options that recipes/studies/paper/hypomimia.yaml names.
name: Hypomimia after tuning on action units
folds: 5
options:  # for the arms that start from a trained network
  model.backbone: resnet18
  model.weights: pretrained
arms:
  untuned: recipes/face_svm.yaml
  Freeze 75:
    recipe: [recipes/face_svm.yaml, recipes/studies/layers/units_stage.yaml]
    options: {model.freeze: 75}
  Freeze 50:
    recipe: [recipes/face_svm.yaml, recipes/studies/layers/units_stage.yaml]
    options: {model.freeze: 50}
  VGG-8:
    recipe: [recipes/face_svm.yaml, recipes/studies/layers/units_stage.yaml]
    options: {model.backbone: vgg8, model.weights: random, model.freeze: 0}
  ResNet-7:
    recipe: [recipes/face_svm.yaml, recipes/studies/layers/units_stage.yaml]
    options: {model.backbone: resnet7, model.weights: random, model.freeze: 0}
  # These learn the patients' labels directly.
  VGG-8, direct:
    recipe: recipes/face_classifier.yaml
    options: {model.backbone: vgg8, model.weights: random}
  ResNet-7, direct:
    recipe: recipes/face_classifier.yaml
    options: {model.backbone: resnet7, model.weights: random}
