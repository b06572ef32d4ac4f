from typing import final

@final
class FrameReader: ...
