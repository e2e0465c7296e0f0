from torch import Tensor, nn

from grader.catalog.encoder_block.oracle import Block


class TransformerDecoderBlock(Block):
    built_in = nn.TransformerDecoderLayer
    attentions = {"self_attn": "self_attn", "cross_attn": "multihead_attn"}

    def forward(
        self, x: Tensor, memory: Tensor, tgt_mask: Tensor | None = None, memory_mask: Tensor | None = None
    ) -> Tensor:
        return self.run(x, memory, tgt_mask=tgt_mask, memory_mask=memory_mask)
