# The hypomimia paper's second and third experiments, each with the three kinds of sequence.
# At the paper's size, add the overlay and options that recipes/studies/paper/hypomimia.yaml names.
name: Hypomimia from each kind of sequence
folds: 5
options:
  data.reference: false
  model.backbone: resnet18  # for the arms that start from a trained network
  model.weights: pretrained
arms:
  Freeze 75:
    recipe: [recipes/face_svm.yaml, recipes/studies/layers/units_stage.yaml]
    options: {model.freeze: 75}
    vary: {data.frames: [NOnA, AOffN, NOnAOffN]}
  Freeze 50:
    recipe: [recipes/face_svm.yaml, recipes/studies/layers/units_stage.yaml]
    options: {model.freeze: 50}
    vary: {data.frames: [NOnA, AOffN, NOnAOffN]}
  VGG-8:
    recipe: [recipes/face_svm.yaml, recipes/studies/layers/units_stage.yaml]
    options: {model.backbone: vgg8, model.weights: random, model.freeze: 0}
    vary: {data.frames: [NOnA, AOffN, NOnAOffN]}
  ResNet-7:
    recipe: [recipes/face_svm.yaml, recipes/studies/layers/units_stage.yaml]
    options: {model.backbone: resnet7, model.weights: random, model.freeze: 0}
    vary: {data.frames: [NOnA, AOffN, NOnAOffN]}
  Freeze 75 with triplets:
    recipe: recipes/triplet.yaml
    options: {model.freeze: 75}
    vary: {data.frames: [NOnA, AOffN, NOnAOffN]}
  Freeze 50 with triplets:
    recipe: recipes/triplet.yaml
    options: {model.freeze: 50}
    vary: {data.frames: [NOnA, AOffN, NOnAOffN]}
  VGG-8 with triplets:
    recipe: recipes/triplet.yaml
    options: {model.backbone: vgg8, model.weights: random, model.freeze: 0}
    vary: {data.frames: [NOnA, AOffN, NOnAOffN]}
  ResNet-7 with triplets:
    recipe: recipes/triplet.yaml
    options: {model.backbone: resnet7, model.weights: random, model.freeze: 0}
    vary: {data.frames: [NOnA, AOffN, NOnAOffN]}
