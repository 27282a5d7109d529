# An overlay for action_unit_backbones.yaml: the VGGFace2 ResNet-50, and EmotioNet as the target.
# Give --data.target.root and --model.weights VGGFACE2_FILE.
paper: true
folds: split
options:
  data.target: EmotioNet
  model.backbone: vggface2
