"""The parts of a person that are painted once: head, skin, nose, brows, beard, hair and glasses."""

import numpy as np

from zoo_data.corpora.synthetic.canvas import EYE_X, EYE_Y, MOUTH_Y, NOSE_Y, Canvas, bell, both, paint, rgb
from zoo_data.corpora.synthetic.people import Person

# Shadows on skin lose more blue than red; grey ones look like dirt.
SHADOW = rgb(0.78, 1, 1.04)


class Portrait:
    """A resting face without its eyes and lips. Images are (3, rows, columns)."""

    def __init__(self, canvas: Canvas, person: Person) -> None:
        self.canvas, self.person = canvas, person
        rng = np.random.default_rng(person.texture_seed)
        width, jaw, chin = person.face_width, person.jaw_width, person.chin
        half = [(0.75 * width, -0.1), (0.98 * width, 0.15), (width, 0.42), (0.94 * width, 0.65)]
        half += [(jaw, 0.85), (0.45 * jaw, chin - 0.03)]
        self.head = canvas.shape([*half, (0, chin), *((-x, y) for x, y in reversed(half))])
        self.depth = self._depth()
        strands = canvas.grain(rng, 110, 5)
        self.hair = rgb(*person.hair) * (1 + 0.09 * strands) + 0.008 * strands
        self.skin = self._skin(rng)
        self.glasses = self._glasses()

    def lit(self, light: tuple[float, float], backdrop: tuple[float, ...]) -> np.ndarray:
        """The picture under a lamp that is so far to the right of the camera, and so far above it."""
        down, across = np.gradient(self.depth, self.canvas.pixel)
        right, up = light
        facing = (1 - right * across + up * down) / np.sqrt((1 + across**2 + down**2) * (1 + right**2 + up**2))
        facing = facing.clip(0, 1)
        face = self.skin * (1 - 0.42 * (1 - facing) * SHADOW) + 0.055 * facing**16
        image = self._behind(backdrop)
        paint(image, self.head, face)
        self._add_hair(image)
        return image

    def _depth(self) -> np.ndarray:
        """How far each point stands out towards the camera."""
        blob, x, y = self.canvas.blob, self.canvas.x, self.canvas.y
        nose = self.person.nose_width
        dome = 0.3 * np.sqrt((1.03 - (x / 0.46) ** 2 - ((y - 0.42) / 0.76) ** 2).clip(0.01))
        ridge = np.interp(y, [0.28, 0.4, NOSE_Y, NOSE_Y + 0.035, NOSE_Y + 0.08], [0, 0.025, 0.06, 0.05, 0])
        return self.canvas.blur(
            dome
            + ridge.astype(np.float32) * bell(x, 0.58 * nose)
            + 0.014 * blob(0, NOSE_Y, 0.04, 0.035)
            + 0.024 * both(blob(0.72 * nose, NOSE_Y + 0.025, 0.032, 0.032))
            - 0.026 * both(blob(EYE_X - 0.03, EYE_Y - 0.01, 0.11, 0.065))
            + 0.02 * both(blob(0.24, 0.54, 0.12, 0.11))
            + 0.018 * blob(0, MOUTH_Y - 0.02, 0.16, 0.09)
            + 0.025 * blob(0, self.person.chin - 0.07, 0.11, 0.06),
            0.006,
        )

    def _skin(self, rng: np.random.Generator) -> np.ndarray:
        canvas, person = self.canvas, self.person
        blob, stroke = canvas.blob, canvas.stroke
        nose, base = person.nose_width, NOSE_Y + 0.05
        wing = [(0.72 * nose, base - 0.075), (1.05 * nose, base - 0.025), (0.8 * nose, base + 0.008)]
        nostril = [(0.2 * nose, base + 0.008), (0.48 * nose, base - 0.006), (0.76 * nose, base + 0.002)]
        shade = both(
            0.25 * stroke(wing, 0.011, 0.005)
            + 0.55 * stroke(nostril, 0.017, 0.004)
            + 0.14 * blob(0.11, EYE_Y - 0.02, 0.045, 0.06)
            + 0.1 * blob(EYE_X + 0.02, EYE_Y - 0.045, 0.1, 0.035)
        )
        shade += 0.17 * blob(0, base + 0.022, 0.8 * nose, 0.02) + 0.07 * blob(0, base + 0.09, 0.016, 0.04)
        shade += 0.14 * (1 - canvas.blur(self.head, 0.025))
        lines = 0.16 * stroke([(0.12, 0.4), (0.2, 0.432), (0.3, 0.41)], 0.012, 0.007)
        lines += 0.16 * stroke([(nose + 0.015, 0.6), (0.18, 0.69), (0.215, 0.8)], 0.016, 0.01)
        for y in (0.075, 0.125):
            lines += 0.13 * stroke([(-0.22, y + 0.008), (0, y), (0.22, y + 0.008)], 0.008, 0.005)
        shade += person.wrinkles * both(lines) + 0.006 * canvas.grain(rng, 70, 70)
        skin = rgb(*person.skin) * (1 - shade * SHADOW)
        flush = both(blob(0.25, 0.57, 0.12, 0.1)) + 0.7 * blob(0, NOSE_Y, 0.06, 0.05)
        skin *= 1 - flush * rgb(-0.01, 0.08, 0.06)
        if person.beard:
            whiskers = rgb(*person.hair) * (0.85 + 0.1 * canvas.grain(rng, 130, 45))
            paint(skin, person.beard * self._beard(), whiskers)
        brows = self._brows() * (0.92 + 0.06 * canvas.grain(rng, 120, 50))
        paint(skin, brows.clip(0, 1), person.brow_colour)
        return skin

    def _brows(self) -> np.ndarray:
        y, arch, half = self.person.brow_height, self.person.brow_arch, self.person.brow_thickness / 2
        top = [(0.082, y - 0.5 * half), (0.15, y - 0.6 * arch - half), (0.25, y - arch - 0.8 * half)]
        bottom = [(0.245, y - arch + 0.8 * half), (0.15, y - 0.6 * arch + half), (0.082, y + 1.3 * half)]
        return both(self.canvas.shape([*top, (0.335, y + 0.016), *bottom, top[0]], 0.004))

    def _beard(self) -> np.ndarray:
        edge = [(0.5, 0.4), (0.39, 0.5), (0.32, 0.68), (0.21, 0.73), (0.1, 0.675), (-0.03, 0.68)]
        beard = both(self.canvas.shape([*edge, (-0.06, 0.9), (-0.03, 1.2), (0.5, 1.2)], 0.016))
        return beard * (1 - 0.9 * self.canvas.blob(0, MOUTH_Y + 0.045, 0.15, 0.06))

    def _behind(self, backdrop: tuple[float, ...]) -> np.ndarray:
        canvas, person = self.canvas, self.person
        width, length, skin = person.face_width, person.hair_length, rgb(*person.skin)
        image = rgb(*backdrop) * (1.04 - 0.14 * canvas.y + 0 * canvas.x)
        mane = [(0, -0.3), (width, -0.12), (width + 0.05 + 0.06 * length, 0.55 * length), (width, length)]
        paint(image, both(canvas.shape([*mane, (-0.1, length)], 0.004)), 0.7 * self.hair)
        shoulder = [(-0.1, 0.97), (0.27, 0.96), (0.7, 1.1), (0.7, 1.3), (-0.1, 1.3)]
        paint(image, both(canvas.shape(shoulder)), person.shirt)
        neck = ((0.8 * person.jaw_width - abs(canvas.x)) / canvas.pixel).clip(0, 1) * (canvas.y > 0.5)
        paint(image, neck, skin * (1 - (0.24 + 0.4 * canvas.blur(self.head, 0.035)) * SHADOW))
        if length < 0.5:
            ear = [(-0.02, 0.38), (0.035, 0.325), (0.058, 0.4), (0.035, 0.53), (-0.04, 0.6)]
            hollow = both(canvas.blob(width + 0.012, 0.44, 0.022, 0.07))
            mask = both(canvas.shape([(width + x, y) for x, y in ear]))
            paint(image, mask, skin * (1 - (0.18 + 0.3 * hollow) * SHADOW))
        return image

    def _add_hair(self, image: np.ndarray) -> None:
        canvas, person = self.canvas, self.person
        width, top, parting, fringe = person.face_width, person.hairline, person.parting, person.fringe
        cover = np.zeros_like(self.head)
        for side in (-1, 1):
            start = side * parting
            edge = [(start - 0.04, top - 0.04 * fringe), ((start + width) / 2, top + 0.015 + 0.06 * fringe)]
            edge += [(width - 0.06, 0.09 + top + 0.08 * fringe), (width - 0.025, 0.26)]
            edge += [(width - 0.005, 0.42 + 0.15 * fringe), (width + 0.035, 0.22), (width, -0.1)]
            lock = canvas.shape([*edge, (0.2, -0.3), (start - 0.04, -0.2)], 0.003)
            cover = np.maximum(cover, lock[:, ::side])
        image *= 1 - 0.4 * canvas.blur(cover, 0.02) * self.head * SHADOW
        paint(image, cover, self.hair * (0.85 + 0.35 * bell(canvas.y - 0.08, 0.12)))

    def _glasses(self) -> np.ndarray | None:
        """The frame's mask, kept apart because it must not stretch with the skin."""
        if not self.person.glasses:
            return None
        angle = np.linspace(0, 2 * np.pi, 25)
        circle = np.stack([np.cos(angle), np.sin(angle)], 1)
        lens = np.sign(circle) * abs(circle) ** (2 / self.person.glasses) * [0.148, 0.106]
        stroke = self.canvas.stroke
        rim = stroke(lens + np.array([EYE_X, EYE_Y + 0.025]), 0.009, taper=0)
        bridge = stroke([(-0.058, EYE_Y), (0, EYE_Y - 0.016), (0.058, EYE_Y)], 0.01, taper=0)
        arm = stroke([(EYE_X + 0.145, EYE_Y), (self.person.face_width, EYE_Y - 0.012)], 0.012, taper=0)
        return 0.85 * both(np.maximum.reduce([rim, bridge, arm]))
