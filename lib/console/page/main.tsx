import '@xyflow/react/dist/style.css';
import 'uplot/dist/uPlot.min.css';
import './styles/theme.css';
import './styles/base.css';
import './styles/frame.css';
import './styles/canvas.css';
import './styles/form.css';
import './styles/table.css';
import './styles/live.css';
import './styles/timeline.css';
import { createRoot } from 'react-dom/client';
import { App } from './app.tsx';

createRoot(document.getElementById('root') as HTMLElement).render(<App />);
