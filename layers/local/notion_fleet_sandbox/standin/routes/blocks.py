"""Reading, appending, changing and trashing blocks. Pages and databases are blocks too."""

from notion_fleet_sandbox.standin.block_content import BLOCK_TYPES, changed_content, draft_blocks
from notion_fleet_sandbox.standin.context import Context, Version
from notion_fleet_sandbox.standin.errors import invalid
from notion_fleet_sandbox.standin.fields import Field
from notion_fleet_sandbox.standin.model import Block, DataSource, Json, Node
from notion_fleet_sandbox.standin.render import render_block, render_list
from notion_fleet_sandbox.standin.workspace import require_editable


def retrieve(context: Context, block_id: Field) -> Json:
    return render_block(_find(context, block_id), context.version)


def update(context: Context, block_id: Field) -> Json:
    body, node = context.body, _find(context, block_id)
    in_trash = context.asks_for_trash()
    if in_trash is not False:
        require_editable(node)
    if isinstance(node, Block) and body[node.type].present:
        _, content = body.variant((node.type,), *context.trash_keys)
        content.only(*BLOCK_TYPES[node.type])
        node.content = changed_content(node.content, content, context.workspace)
    else:
        body.only(*context.trash_keys)
    node.in_trash = bool(in_trash)
    node.touch(context.stamp)
    return render_block(node, context.version)


def delete(context: Context, block_id: Field) -> Json:
    node = _find(context, block_id)
    require_editable(node)
    node.in_trash = True
    node.touch(context.stamp)
    return render_block(node, context.version)


def list_children(context: Context, block_id: Field) -> Json:
    parent = _find(context, block_id)
    if isinstance(parent, Block) and parent.original:
        parent = _find(context, Field(parent.original.id, block_id.path))
    query = {key: values[-1] for key, values in context.query.items()}
    asked = query.get("page_size", "100")
    size = context.page_size(Field(int(asked) if asked.isdecimal() else asked, "query.page_size"))
    start = 0
    if "start_cursor" in query:
        start = _index(parent, Field(query["start_cursor"], "query.start_cursor"))
    rest = [child for child in parent.children[start:] if child.listed]
    results = [render_block(child, context.version) for child in rest[:size]]
    return render_list("block", results, rest[size].id if len(rest) > size else None)


def append_children(context: Context, block_id: Field) -> Json:
    older_keys = ["after"] if context.version < Version.IN_TRASH_ONLY else []
    context.body.only("children", "position", *older_keys)
    parent = _find(context, block_id)
    require_editable(parent)
    blocks = draft_blocks(context.body["children"], parent, context)
    index = _insertion_index(parent, context.body)

    parent.children[index:index] = [context.workspace.add(block) for block in blocks]
    if context.switches.appends_edit_the_page or context.stamp.by == context.workspace.person:
        parent.touch(context.stamp)
    return render_list("block", [render_block(block, context.version) for block in blocks])


def _find(context: Context, block_id: Field) -> Node:
    node = context.workspace.find(Node, block_id)
    if isinstance(node, DataSource):
        raise context.workspace.not_found(Block, node.id)
    return node


def _insertion_index(parent: Node, body: Field) -> int:
    position = body["position"]
    if body["after"].present:
        body.only("children", "after")
        return _index(parent, body["after"]) + 1
    if not position.present:
        return len(parent.children)
    kind = position["type"].choice(("start", "end", "after_block"))
    if kind == "after_block":
        position.only("type", kind)
        return _index(parent, position[kind]["id"]) + 1
    position.only("type")
    return 0 if kind == "start" else len(parent.children)


def _index(parent: Node, id_field: Field) -> int:
    """Trashed children keep their place, so a cursor outlives the block that it names."""
    child_id = id_field.id()
    for index, child in enumerate(parent.children):
        if child.id == child_id:
            return index
    raise invalid(f"{id_field.path} is invalid: {child_id} is not a child of {parent.id}.")
