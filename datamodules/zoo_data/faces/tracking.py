"""Follow one person from frame to frame."""

from zoo_data.faces.detection import faces_anywhere, faces_near


def track(frames, person, detector):
    for frame in frames:
        faces = person and (
            faces_near(detector, frame.image, person.last.region) or faces_anywhere(detector, frame.image, 30)
        )
        face = max(faces, key=person.likeness) if faces else None
        if face:
            person.see(face)
        yield frame, face
