# The hypomimia paper's third experiment: triplets after the action units, against action units alone.
# At the paper's size, add the overlay and options that recipes/studies/paper/hypomimia.yaml names.
name: Hypomimia with and without triplets
folds: 5
options:  # for the arms that start from a trained network
  model.backbone: resnet18
  model.weights: pretrained
arms:
  Freeze 75 with triplets:
    recipe: recipes/triplet.yaml
    options: {model.freeze: 75}
  Freeze 50 with triplets:
    recipe: recipes/triplet.yaml
    options: {model.freeze: 50}
  VGG-8 with triplets:
    recipe: recipes/triplet.yaml
    options: {model.backbone: vgg8, model.weights: random, model.freeze: 0}
  ResNet-7 with triplets:
    recipe: recipes/triplet.yaml
    options: {model.backbone: resnet7, model.weights: random, model.freeze: 0}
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
