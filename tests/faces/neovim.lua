-- Plays the user, after the documented config has loaded. Any error ends Neovim with a failure.
local function await(what, check)
  assert(vim.wait(90000, check, 10), 'gave up waiting for ' .. what)
end

local function answers()
  local found = {}
  for _, window in ipairs(vim.api.nvim_list_wins()) do
    local buffer = vim.api.nvim_win_get_buf(window)
    if vim.bo[buffer].filetype == 'markdown' then
      table.insert(found, table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), '\n'))
    end
  end
  return found
end

local prompts = {}
vim.ui.select = function(items, options, choose)
  table.insert(prompts, options.prompt)
  for _, item in ipairs(items) do
    local label = options.format_item(item)
    if label == 'Allow' or label:match('^hostler: Fix') then return choose(item) end
  end
  error('nothing to pick in ' .. vim.inspect(items))
end

vim.cmd.edit('café.py')
local buffer = vim.api.nvim_get_current_buf()
await('the server', function() return #vim.lsp.get_clients({ name = 'hostler', bufnr = buffer }) == 1 end)
vim.api.nvim_buf_set_lines(buffer, 1, 1, true, { 'print("😀", )' })
vim.api.nvim_buf_set_text(buffer, 1, 14, 1, 14, { 'unsaved_name' })
vim.diagnostic.set(vim.api.nvim_create_namespace('linter'), buffer, {
  { lnum = 1, col = 14, end_lnum = 1, end_col = 26, message = 'Undefined name', source = 'linter' },
})

vim.api.nvim_feedkeys('2G\\h', 'mx', false)
await('the answer to the code action', function() return #answers() == 1 end)
vim.cmd('1Hostler What is on this line?')
await('the answer to :Hostler', function() return #answers() == 2 end)

assert(vim.api.nvim_get_current_buf() == buffer and vim.bo.modified)
assert(vim.v.errmsg == '', vim.v.errmsg)
local pid = vim.api.nvim_get_proc_children(vim.fn.getpid())[1]
vim.fn.writefile({ vim.json.encode({ answers = answers(), prompts = prompts, server = pid }) }, vim.env.REPORT)
vim.uv.kill(vim.fn.getpid(), 'sigkill')
