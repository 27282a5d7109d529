# How well the hypomimia paper's networks find each action unit.
# At the paper's size, add the overlay and options that recipes/studies/paper/emotionet.yaml names.
name: Action units with each backbone
folds: split
options:  # for the arms that start from a trained network
  model.backbone: resnet18
  model.weights: pretrained
arms:
  Freeze 100:
    recipe: recipes/action_units.yaml
    options: {model.freeze: 100}
  Freeze 75:
    recipe: recipes/action_units.yaml
    options: {model.freeze: 75}
  Freeze 50:
    recipe: recipes/action_units.yaml
    options: {model.freeze: 50}
  VGG-8:
    recipe: recipes/action_units.yaml
    options: {model.backbone: vgg8, model.weights: random, model.freeze: 0}
  ResNet-7:
    recipe: recipes/action_units.yaml
    options: {model.backbone: resnet7, model.weights: random, model.freeze: 0}
