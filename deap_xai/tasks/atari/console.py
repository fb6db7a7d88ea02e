"""The emulator as a function from a state and a move to the next state, frame and reward."""

from typing import Any, TypeAlias

import ale_py
import cv2
import numpy as np

from deap_xai.tasks.atari.protocol import SIDE, action_names, atari_env

State: TypeAlias = bytes
"""All of the emulator's state, as its difference from the state after a reset."""
Move: TypeAlias = tuple[int, ...]
"""The environment's action on each frame: four of them, unless the frame cap comes first."""
Crop: TypeAlias = tuple[int, int, int, int]

_LONGEST_WAIT = 30
_STATE_ROOM = 1024
"""A state holds a random generator as text, so its length varies a little."""


class Console:
    """Gives the frames of the stock stack without sticky actions, from any state it has been in."""

    def __init__(self, game: str, crop: Crop) -> None:
        self._env: Any = atari_env(game, sticky=0.0, max_frames=0).unwrapped
        self._env.reset(seed=0)
        self._ale: Any = self._env.get_wrapper_attr("ale")
        self._buttons = [getattr(ale_py.Action, name.upper()) for name in action_names(game)]
        self._screens = np.zeros((2, *self._ale.getScreenDims()), np.uint8)
        self._shrink = _Shrinker(self._screens[0].shape, crop)
        origin = self._ale.cloneState().serialize()
        room = len(origin) // 4 * 4 + _STATE_ROOM
        self._origin = np.frombuffer(origin.ljust(room, b"\0"), np.uint32)
        self._first = self._current = self._state()
        self.reset_frames: int = self._ale.getEpisodeFrameNumber()
        """What a reset uses of the frame cap: some games press buttons to get going."""

    def wait(self, seed: int) -> int:
        """How many NOOP frames the stock stack plays after a reset with `seed`."""
        self._env.seed_game(seed)
        return int(self._env.np_random.integers(1, _LONGEST_WAIT + 1))

    def start(self, wait: int) -> tuple[State, bytes]:
        """The state and the frame after a reset and `wait` NOOP frames."""
        self._restore(self._first)
        for _ in range(wait):
            self._ale.act(self._buttons[0])
        self._ale.getScreenGrayscale(self._screens[0])
        self._current = self._state()
        return self._current, self._shrink(self._screens[0])

    def step(self, state: State, move: Move) -> tuple[State, bytes, int, bool]:
        """The next state and frame, the reward, and whether the game is over."""
        if state != self._current:
            self._restore(state)
        self._current = b"?"  # Ctrl-C may leave the emulator anywhere.
        ale, (newest, previous) = self._ale, self._screens
        reward, over = 0, False
        for index, action in enumerate(move):
            reward += ale.act(self._buttons[action])
            if over := ale.game_over():
                break
            if index == 2:
                ale.getScreenGrayscale(previous)
        ale.getScreenGrayscale(newest)
        self._current = self._state()
        return self._current, self._shrink(cv2.max(newest, previous, newest)), reward, over

    def _state(self) -> State:
        """Few words of a state ever change, so their places and values are a short, exact key."""
        whole = self._ale.cloneState().serialize().ljust(self._origin.nbytes, b"\0")
        words = np.frombuffer(whole, np.uint32)
        (places,) = (words != self._origin).nonzero()
        return words[places].tobytes() + places.astype(np.uint16).tobytes()

    def _restore(self, state: State) -> None:
        self._current = b"?"
        count = len(state) // 6
        words = self._origin.copy()
        words[np.frombuffer(state, np.uint16, count, 4 * count)] = np.frombuffer(
            state, np.uint32, count
        )
        self._ale.restoreState(ale_py.ALEState(words.tobytes()))


class _Shrinker:
    """The stock resize and our crop, done only for the bands of the screen that changed."""

    def __init__(self, shape: tuple[int, ...], crop: Crop) -> None:
        height, self.width = shape
        bands = int(np.gcd(height, SIDE))  # Each band shrinks without regard to its neighbours.
        self.rows = SIDE // bands
        top, bottom, left, right = crop
        self.wanted = slice(top // self.rows, -(-bottom // self.rows))
        frame = np.zeros((SIDE, SIDE), np.uint8)
        self.shrunk = frame.reshape(bands, -1)[self.wanted]
        self.cropped = frame[top:bottom, left:right]
        self.shape = (bands, -1)
        self.shown = np.zeros(shape, np.uint8).reshape(self.shape).view(np.uint64)[self.wanted]

    def __call__(self, screen: np.ndarray) -> bytes:
        bands = screen.reshape(self.shape).view(np.uint64)[self.wanted]
        (changed,) = (bands != self.shown).any(axis=1).nonzero()
        if count := len(changed):
            fresh = bands[changed]
            strip = fresh.view(np.uint8).reshape(-1, self.width)
            small = cv2.resize(strip, (SIDE, count * self.rows), interpolation=cv2.INTER_AREA)
            self.shown[changed], self.shrunk[changed] = fresh, small.reshape(count, -1)
        return self.cropped.tobytes()
