# An overlay for the hypomimia studies: the VGGFace2 ResNet-50, action units from EmotioNet, and five times five folds.
# The paper's patients are private, so give a manifest of your own:
#   lightning compare --config recipes/studies/hypomimia_triplet.yaml --config recipes/studies/paper/hypomimia.yaml \
#     --data.target patients.csv --data.source.root EMOTIONET --model.weights VGGFACE2_FILE --out DIR
paper: true
folds: 5
repeats: 5
options:
  config: recipes/data/emotionet.yaml
  model.backbone: vggface2
  data.frames: NOnAOffN
