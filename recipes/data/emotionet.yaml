# EmotioNet as the source, with the count of pain-related action units in each image.
#   lightning fit --config recipes/wsdaor.yaml --config recipes/data/emotionet.yaml --data.source.root DIR --data.target T
data:
  source:
    class_path: EmotioNet
    init_args: {label: pspi, coding: manual}
